// Command gateway serves erun-status's /v1 routes through the stock grpc-gateway.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"net"
	"net/http"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

var version = "unknown" // Set by `./dev gateway`.

var (
	listen       = flag.String("listen", "127.0.0.1:7412", "where to serve HTTP; port 0 picks a free one")
	server       = flag.String("server", "127.0.0.1:7410", "the gRPC address of erun-statusd")
	useTLS       = flag.Bool("tls", false, "reach the server over TLS; SSL_CERT_FILE names a private authority")
	public       = flag.Bool("public", false, "accept any address, Host and Origin; for a server that asks for tokens")
	printVersion = flag.Bool("version", false, "print the version")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("erun-status-gateway: ")
	flag.Parse()
	switch {
	case *printVersion:
		fmt.Println("erun-status-gateway", version)
	case flag.NArg() > 0:
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	case !*public && !isLoopback(*listen):
		log.Fatalf("--listen %s is not loopback: that needs --public", *listen)
	default:
		log.Fatal(serve())
	}
}

func serve() error {
	security := insecure.NewCredentials()
	if *useTLS {
		security = credentials.NewTLS(nil)
	}
	conn, err := grpc.NewClient(*server,
		grpc.WithTransportCredentials(security),
		grpc.WithStreamInterceptor(refusalsFirst),
		// A full environment's sessions can pass the default of 4 MiB.
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	)
	if err != nil {
		return err
	}
	mux, err := newMux(conn)
	if err != nil {
		return err
	}
	handler := limitBody(mux)
	if !*public {
		handler = localOnly(handler)
	}
	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		return err
	}
	fmt.Printf("listening http=%s\n", listener.Addr())
	return (&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
}
