# make install    under PREFIX and DESTDIR; make uninstall removes it again
# make deb        build/weft_VERSION_ARCH.deb
# make dist       build/weft-VERSION.tar.gz, from the last commit

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define WEFT_VERSION "\(.*\)"$$/\1/p' common/base/version.h)
INSTALLED = $(DESTDIR)$(PREFIX)

# $(call install-output,COMMAND,PATH): nothing is written in the checkout, as this may run as root.
install-output = text=$$($(1)) && printf '%s\n' "$$text" | \
                 install -D -m 644 /dev/stdin "$(INSTALLED)/$(2)"
from-help = conf/package/from-help $(BUILD)/weft $(1)
with-prefix = sed 's|=/usr\b|=$(PREFIX)|; s|@VERSION@|$(VERSION)|' $(1)

.PHONY: install uninstall deb dist

install: $(BUILD)/weft
	install -D $(BUILD)/weft "$(INSTALLED)/bin/weft"
	install -D -m 644 common/include/weft/job.h "$(INSTALLED)/include/weft/job.h"
	$(call install-output,$(call with-prefix,conf/package/weft.pc),share/pkgconfig/weft.pc)
	$(call install-output,$(call from-help,man),share/man/man1/weft.1)
	$(call install-output,$(call from-help,bash),share/bash-completion/completions/weft)
	$(call install-output,$(call from-help,zsh),share/zsh/site-functions/_weft)
	for unit in weft-master.service weft-worker.service; do \
	    $(call install-output,$(call with-prefix,conf/systemd/$$unit),lib/systemd/system/$$unit) \
	    || exit; done
	install -D -m 644 conf/systemd/sysusers.conf "$(INSTALLED)/lib/sysusers.d/weft.conf"
	install -D -m 644 -t "$(INSTALLED)/share/doc/weft" README.md
	install -D -m 644 -t "$(INSTALLED)/share/doc/weft/docs" docs/*
	install -D -m 644 -t "$(INSTALLED)/share/doc/weft/examples" examples/*.[ch] conf/weft.conf
	install -D -m 644 -t "$(INSTALLED)/share/doc/weft/examples/streaming" examples/streaming/*.*

uninstall:
	for path in bin/weft include/weft lib/weft lib/sysusers.d/weft.conf share/doc/weft \
	    lib/systemd/system/weft-master.service lib/systemd/system/weft-worker.service \
	    share/pkgconfig/weft.pc share/man/man1/weft.1 share/bash-completion/completions/weft \
	    share/zsh/site-functions/_weft; do rm -rf "$(INSTALLED)/$$path" || exit; done

deb: all
	rm -rf $(BUILD)/deb
	umask 022 && MAKEFLAGS=s $(MAKE) install BUILD=$(BUILD) PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/debian/weft
	CC='$(CC)' conf/package/make-deb $(BUILD)/deb $(VERSION) $(BUILD)

dist:
	@mkdir -p $(BUILD)
	@git diff --quiet HEAD || echo "Changes that are not committed are left out." >&2
	git archive --prefix=weft-$(VERSION)/ -o $(BUILD)/weft-$(VERSION).tar.gz HEAD
