# For each of the functions in the variable `names`, turns the prototype in CalculiX.h into the
# macros PARAMETERS_name and ARGUMENTS_name, with which src/calculix/hooks.c passes a call on.
BEGIN { RS = ";"; count = split(names, name, " ") }

{
    gsub(/[ \t\n]+/, " ")
    for (k = 1; k <= count; k++) {
        fortran = substr(name[k], 1, length(name[k]) - 1)
        if (!match($0, "void (" name[k] " ?\\(|FORTRAN ?\\(" fortran ", ?\\()"))
            continue
        list = substr($0, RSTART + RLENGTH)
        sub(/\).*/, "", list)
        print "#define PARAMETERS_" name[k], list
        gsub(/[A-Za-z]+ ?\*+ ?/, "", list)
        print "#define ARGUMENTS_" name[k], list
    }
}
