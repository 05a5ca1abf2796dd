FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# What holdpoint --version prints, since the build context has no Git history.
ARG VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 go build -trimpath -ldflags "-X github.com/holdpoint/holdpoint/internal/version.stamp=$VERSION" \
    -o /holdpoint ./cmd/holdpoint

FROM debian:bookworm-slim
# PostgreSQL is for running without --database-url; curl is for the health check.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl postgresql-15 \
    && rm -rf /var/lib/apt/lists/* /var/lib/postgresql/15 \
    && useradd --uid 10001 --create-home holdpoint \
    && install -d -o holdpoint -g holdpoint -m 0700 /var/lib/holdpoint
COPY --from=build /holdpoint /usr/local/bin/holdpoint
USER 10001
WORKDIR /home/holdpoint
ENV HOLDPOINT_DATA_DIR=/var/lib/holdpoint \
    HOLDPOINT_LISTEN=0.0.0.0:8080
VOLUME /var/lib/holdpoint
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=60s CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["holdpoint"]
CMD ["serve"]
