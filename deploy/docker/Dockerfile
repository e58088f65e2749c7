# Build from the root of the repository: docker build -f deploy/docker/Dockerfile -t prism .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
# Lets go.mod ask for a newer patch release than the image has.
ENV CGO_ENABLED=0 GOTOOLCHAIN=auto
WORKDIR /src
RUN go install github.com/google/go-licenses/v2@v2.0.1
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN deploy/release/notices.sh /out/third-party
ARG TARGETARCH
ARG VERSION=devel
RUN GOARCH=$TARGETARCH go build -trimpath -o /out/prism \
    -ldflags "-s -w -X github.com/prometheus/common/version.Version=$VERSION" ./cmd/prism

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/third-party /usr/share/doc/prism/third-party
COPY --from=build /src/NOTICE /usr/share/doc/prism/
COPY --from=build /out/prism /usr/bin/
USER 65532:65532
EXPOSE 9097
ENTRYPOINT ["/usr/bin/prism"]
CMD ["demo"]
