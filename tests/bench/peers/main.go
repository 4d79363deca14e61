// Command peers is what a Go team would write in our place, for the benchmark to
// compare with. It answers from memory, so it pays only for transport and encoding.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"

	"google.golang.org/grpc"

	statusv1 "erun-status/gen/erun/status/v1"
)

var (
	readModelFile = flag.String("read-model", "", "a file with the server's reply to GET .../read-model")
	sessionsFile  = flag.String("sessions", "", "a file with its reply to GET .../ai-sessions")
	marshaler     = flag.String("marshaler", "protojson", "grpc-gateway's: protojson (stock) or contract")
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// start serves on a free port of loopback, and gives its address.
func start(serve func(net.Listener) error) net.Addr {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { log.Fatal(serve(listener)) }()
	return listener.Addr()
}

func startHTTP(handler http.Handler) net.Addr {
	return start((&http.Server{Handler: handler}).Serve)
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("peers: ")
	flag.Parse()
	if *readModelFile == "" || *sessionsFile == "" {
		log.Fatal("--read-model and --sessions are required")
	}
	readModel, sessions := must(os.ReadFile(*readModelFile)), must(os.ReadFile(*sessionsFile))

	service := must(newService(readModel, sessions))
	server := grpc.NewServer()
	statusv1.RegisterStatusServiceServer(server, service)
	fmt.Printf("listening grpc=%s gateway=%s http=%s\n",
		start(server.Serve),
		startHTTP(must(newGateway(service, *marshaler))),
		startHTTP(must(newPlainHandler(readModel, sessions))))
	select {}
}
