FROM golang:1.26.8-alpine3.23 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/ ./starter ./worker

FROM alpine:3.23.4
# git reads workspaces, bash runs shell lines, and tini reaps what jobs leave behind.
RUN apk add --no-cache bash ca-certificates git tini \
    && adduser -D -u 10001 rouse \
    && install -d -o rouse -g rouse -m 700 /var/lib/rouse
# The worker looks for starter beside itself.
COPY --from=build /out/starter /out/worker /usr/local/bin/
USER 10001
WORKDIR /home/rouse
ENV ROUSE_HOME=/var/lib/rouse ROUSE_CONFIG=/etc/rouse/config.yaml ROUSE_LISTEN=:9464
EXPOSE 9464
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["wget", "-qO", "/dev/null", "http://127.0.0.1:9464/healthz"]
ENTRYPOINT ["tini", "--"]
CMD ["worker"]
