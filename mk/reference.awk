# Turns the public headers into Markdown: a section for each "---- Title ----" comment and each
# further header, and an entry for each declaration, with the comment before it.

BEGIN {
    print "# Reference\n"
    print "`make reference` writes this page from the headers and the library. The tables of"
    print "[options](#table-of-options) and [statistics](#table-of-statistics) are at its end."
}

function print_entry(    name) {
    name = code
    if (name ~ /^typedef [^{]*\(\*/)
        sub(/^[^(]*\(\*/, "", name)
    sub(/[(){;].*/, "", name)
    sub(/ $/, "", name)
    sub(/.*[ *\n]/, "", name)
    printf "\n### `%s`\n\n```c\n%s```\n", name, code
    if (comment != "")
        printf "\n%s", comment
    code = comment = ""
}

FNR == 1 && NR > 1 {
    header = FILENAME
    sub(/.*\//, "", header)
    print "\n## " header
}

/^\/\* ---- / {
    gsub(/^\/\* ---- | ---- \*\/$/, "")
    print "\n## " $0
    next
}

/^\/\*/ || in_comment {
    in_comment = !sub(/ ?\*\/$/, "")
    sub(/^[\/ ]\* ? ?/, "")
    gsub(/\*?(saamg|SAAMG)_[A-Za-z0-9_]+(\.h)?|\*[a-z]+/, "`&`")
    if ($0 != "" || in_comment)
        comment = comment $0 "\n"
    next
}

/^#ifndef/ {
    printf "\n%s", comment
    comment = ""
}

/^#define SAAMG_VERSION_MAJOR/ { print "\n## Version\n\n```c" }
/^#define SAAMG_VERSION_/ { print }
/^#define SAAMG_VERSION_PATCH/ { print "```" }

/^(SAAMG_API|typedef) / || code != "" {
    if (code == "")
        exported = sub(/^SAAMG_API /, "")
    else if (exported)
        sub(/^          /, "")
    code = code $0 "\n"
    if (/;$/)
        print_entry()
}
