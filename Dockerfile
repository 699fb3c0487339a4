# perfnb with all that its notebooks need, so that they run with no network. See docs/install.md.

# Debian 13, or an image built on it.
ARG BASE_IMAGE=debian:trixie-slim
# Any Debian image with Go in /usr/local/go and ca-certificates.
ARG GO_IMAGE=golang:1.26-trixie
# An earlier build of the tools stage can stand in for it.
ARG TOOLS_IMAGE=tools

# `--build-context settings=FOLDER` replaces this with local certificates and mirror settings.
# They are mounted while a step runs, and are in no layer.
FROM scratch AS settings
WORKDIR /certificates

# A stage needs a step: without one, buildah 1.28 deletes its base image after the build.
FROM ${GO_IMAGE} AS go
RUN /usr/local/go/bin/go version

FROM ${BASE_IMAGE} AS tools
COPY .ci/with-settings /usr/local/bin/
COPY .ci/requirements.txt /opt/jupyterlab/constraints.txt
RUN --mount=type=bind,from=settings,target=/run/settings \
    export DEBIAN_FRONTEND=noninteractive \
    && with-settings apt-get update \
    && with-settings apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
        binutils ca-certificates git linux-perf maven nodejs npm openjdk-25-jdk-headless procps python3-venv strace tini \
    && apt-get clean && rm -rf /var/lib/apt/lists/* /var/log/apt
RUN --mount=type=bind,from=settings,target=/run/settings \
    python3 -m venv /opt/jupyterlab \
    && with-settings /opt/jupyterlab/bin/pip install --no-cache-dir -c /opt/jupyterlab/constraints.txt jupyterlab \
    && ln -s /opt/jupyterlab/bin/jupyter* /usr/local/bin/
COPY --from=go /usr/local/go /usr/local/go
ENV PATH=/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin GOTOOLCHAIN=local LANG=C.UTF-8

# The programs are built apart, so that the image holds none of their modules and build caches.
FROM ${GO_IMAGE} AS build
ARG VERSION=""
WORKDIR /src
COPY . .
RUN --mount=type=bind,from=settings,target=/run/settings --mount=type=cache,target=/cache \
    export PATH=/usr/local/go/bin:$PATH CGO_ENABLED=0 GOCACHE=/cache/build GOMODCACHE=/cache/modules XDG_CACHE_HOME=/out \
    && .ci/with-settings go build -o /out/bin/perfnb \
        -ldflags "-s -w ${VERSION:+-X github.com/perfnb/perfnb/kernel/internal/version.release=$VERSION}" ./cmd/perfnb \
    && .ci/with-settings /out/bin/perfnb doctor --fetch=go,gopls

FROM ${TOOLS_IMAGE}
# Java takes its home folder from the password file, and `docker run --user` may name anyone.
ENV HOME=/home/perfnb MAVEN_OPTS=-Duser.home=/home/perfnb
COPY --from=build /out/bin/perfnb /usr/local/bin/
COPY --from=build /out/perfnb/tools /home/perfnb/.cache/perfnb/tools
# After fetching, this removes the notes in which Maven and npm name the mirrors, dates Go's build cache
# ahead (Go drops entries that are five days old), and lets any user write the caches.
RUN --mount=type=bind,from=settings,target=/run/settings \
    useradd --uid 1000 --no-create-home --shell /bin/bash perfnb \
    && with-settings perfnb doctor --fetch \
    && find $HOME/.m2 \( -name _remote.repositories -o -name '*.lastUpdated' -o -name resolver-status.properties \) -delete \
    && rm -rf $HOME/.npm $HOME/.config /tmp/* \
    && find $HOME/.cache/go-build -type f -exec touch -d 2100-01-01 {} + \
    && mkdir /work && chown -R perfnb: $HOME /work && chmod -R a+rwX $HOME /work
USER 1000:1000
WORKDIR /work
EXPOSE 8888
ENTRYPOINT ["tini", "-s", "--", "perfnb"]
CMD ["--help"]
