# NOT RUN: no container engine has built this file.
#
#   docker build --tag ambit .
#
# The image holds Ambit alone, which is enough for upstreams with a `url`.
# For one with a `command`, copy /ambit into an image that can run it.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/ambit ./cmd/ambit \
	&& mkdir -p /out/var/lib/ambit

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ambit /src/LICENSE /
COPY --from=build --chown=65532:65532 /out/var /var
USER 65532:65532
# The default state directory is then /var/lib/ambit.
ENV XDG_STATE_HOME=/var/lib
VOLUME /var/lib/ambit
WORKDIR /etc/ambit
EXPOSE 8080
ENTRYPOINT ["/ambit"]
CMD ["serve", "--listen", ":8080", "--log-format", "json"]
