# make install, uninstall and dist.

in_prefix = $(patsubst $(PREFIX)/%,$${prefix}/%,$(1))
with_mpi = $(if $(filter 1,$(MPI)),$(1))

$(BUILD)/saamg.pc: pkgconfig/saamg.pc.in FORCE
	$(call show,GEN) rm -f $@; sed -e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(strip $(libs))|' \
	    -e 's|@LIBDIR@|$(call in_prefix,$(LIBDIR))|; s|@INCLUDEDIR@|$(call in_prefix,$(INCLUDEDIR))|' \
	    -e 's|@MPICC@|$(call with_mpi,$(MPICC))|; s|@MPIEXEC@|$(call with_mpi,$(MPIEXEC))|' $< >$@

install:: all $(BUILD)/saamg.pc
	install -d '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(INCLUDEDIR)' '$(DESTDIR)$(LIBDIR)/pkgconfig'
	install -m 755 $(BUILD)/bin/saamg '$(DESTDIR)$(BINDIR)'
	install -m 644 $(headers) '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(OUT)/libsaamg.a '$(DESTDIR)$(LIBDIR)'
	install -m 755 $(OUT)/libsaamg.so.1 '$(DESTDIR)$(LIBDIR)/libsaamg.so.$(VERSION)'
	ln -sf libsaamg.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/libsaamg.so.1'
	ln -sf libsaamg.so.1 '$(DESTDIR)$(LIBDIR)/libsaamg.so'
	install -m 644 $(BUILD)/saamg.pc '$(DESTDIR)$(LIBDIR)/pkgconfig'

uninstall::
	rm -f '$(DESTDIR)$(BINDIR)/saamg' $(patsubst include/%,'$(DESTDIR)$(INCLUDEDIR)/%',$(wildcard include/*.h))
	rm -f $(patsubst %,'$(DESTDIR)$(LIBDIR)/%',pkgconfig/saamg.pc $(addprefix libsaamg.,a so so.1 so.$(VERSION)))

DISTDIR ?= $(BUILD)
distributed := LICENSE Makefile *.md .ci .clang-* .gitignore cl docs examples include lib/saamg.* mk \
               pkgconfig pyproject.toml src test
dist:
	mkdir -p '$(DISTDIR)'
	tar -czf '$(DISTDIR)/saamg-$(VERSION).tar.gz' --sort=name --owner=0 --group=0 --numeric-owner \
	    --transform='s|^|saamg-$(VERSION)/|S' $(wildcard $(distributed))

.PHONY: install uninstall dist
