# One image for the master, the workers and clients. From the root of the checkout:
#     docker build -f conf/container/Dockerfile -t weft:local .
# BASE is a Debian image. If it has the packages already, the build needs no network.
ARG BASE=debian:12-slim

FROM $BASE AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages build deb
# The sources first, so that a change of settings compiles nothing.
COPY Makefile ./
COPY conf/rules.mk conf/
COPY client client
COPY common common
COPY master master
COPY proto proto
COPY worker worker
RUN mkdir tests examples && make --silent
COPY . .
RUN make --silent deb

FROM $BASE
# Before the package, which on a base that has systemd would make `weft` with another uid.
RUN groupadd --gid 8032 weft && groupadd --gid 8042 weft-worker \
    && useradd --uid 8032 --gid weft --create-home --shell /bin/bash weft
COPY scripts/install-packages /tmp/
COPY --from=build /src/build/*.deb /tmp/
RUN /tmp/install-packages image \
    && { dpkg --install /tmp/*.deb || { apt-get -qq update \
         && apt-get -qq install --fix-broken --no-install-recommends; }; } \
    && weft --version \
    && rm -rf /tmp/* /var/lib/apt/lists/*

# A new volume takes its owner and mode from the directory that it covers.
COPY conf/container/weft.conf /etc/weft/
COPY conf/container/start-* /usr/local/bin/
COPY examples /usr/share/weft/examples
RUN chmod -R a+rX /etc/weft /usr/local/bin /usr/share/weft \
    && chmod a+x /usr/local/bin/start-* \
    && install -d /var/lib/weft \
    && install -d -o weft -g weft -m 700 /var/lib/weft/secret /var/lib/weft/state \
         /var/lib/weft/s3-keys /var/lib/weft/s3-data \
    && install -d -o weft -g weft-worker -m 2750 /var/lib/weft/worker-token \
    && install -d -m 711 /var/lib/weft/scratch \
    && install -d -m 1777 /data

ENV WEFT_CONF=/etc/weft/weft.conf HADOOP_HOME=/usr/lib/weft/hadoop
USER 8032:8032
WORKDIR /data
CMD ["bash"]
