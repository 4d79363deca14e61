package main

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

const maxBodyBytes = 1 << 20

// limitBody refuses a body that the server's own HTTP port would.
func limitBody(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			writeError(w, http.StatusRequestEntityTooLarge, "TOO_LARGE", "the request's body is over 1 MiB")
		} else if err != nil {
			writeError(w, http.StatusBadRequest, "INVALID_BODY", err.Error())
		} else {
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		}
	})
}

// localOnly keeps web pages away from a server that asks for no token. The
// server cannot do so itself, since gRPC carries neither header.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
			writeError(w, http.StatusForbidden, "FORBIDDEN", "a foreign Origin is refused")
		} else if !isLoopback(r.Host) {
			writeError(w, http.StatusForbidden, "FORBIDDEN", "a Host that is not loopback is refused")
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
