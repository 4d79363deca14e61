// Does what the examples do, with connect-go.
//
//	connect URL connect|grpc|grpc-web [json] [get] [gzip] [h2c]
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"slices"

	"connectrpc.com/connect"
	statusv1 "erun-status/gen/erun/status/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/protobuf/proto"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func client[Request, Response any](name string) *connect.Client[Request, Response] {
	var options []connect.ClientOption
	if name == "GetReadModel" {
		options = append(options, connect.WithIdempotency(connect.IdempotencyNoSideEffects))
	}
	for word, option := range map[string]connect.ClientOption{
		"grpc":     connect.WithGRPC(),
		"grpc-web": connect.WithGRPCWeb(),
		"json":     connect.WithProtoJSON(),
		"get":      connect.WithHTTPGet(),
		"gzip":     connect.WithSendGzip(),
	} {
		if slices.Contains(os.Args, word) {
			options = append(options, option)
		}
	}
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(slices.Contains(os.Args, "h2c"))
	transport.Protocols.SetHTTP1(!slices.Contains(os.Args, "h2c"))
	url := os.Args[1] + "/erun.status.v1.StatusService/" + name
	return connect.NewClient[Request, Response](&http.Client{Transport: transport}, url, options...)
}

func signed[Request any](message *Request) *connect.Request[Request] {
	request := connect.NewRequest(message)
	request.Header().Set("Authorization", "Bearer "+os.Getenv("ERUN_STATUS_TOKEN"))
	return request
}

func main() {
	ctx := context.Background()
	read := client[statusv1.GetReadModelRequest, statusv1.EnvironmentReadModel]("GetReadModel")
	_, err := read.CallUnary(ctx, connect.NewRequest(&statusv1.GetReadModelRequest{}))
	refusal, ok := errors.AsType[*connect.Error](err)
	if !ok {
		log.Fatal("a call with no token gave ", err)
	}
	detail, err := refusal.Details()[0].Value()
	check(err)
	fmt.Println(refusal.Code(), detail.(*errdetails.ErrorInfo).Reason)

	model, err := read.CallUnary(ctx, signed(&statusv1.GetReadModelRequest{EnvironmentId: "dev"}))
	check(err)
	fmt.Printf("%s/%s: %s\n", model.Msg.Tenant, model.Msg.Environment.Name, model.Msg.State)

	report := &statusv1.AISessionReport{
		SessionId: "example",
		Event:     statusv1.AISessionEvent_AI_SESSION_EVENT_EXIT,
		ExitCode:  proto.Int64(0),
	}
	status, err := client[statusv1.ReportAISessionRequest, statusv1.AISessionStatus]("ReportAISession").
		CallUnary(ctx, signed(&statusv1.ReportAISessionRequest{Report: report}))
	check(err)
	fmt.Printf("%s: %s\n", status.Msg.SessionId, status.Msg.Reason)

	watch, err := client[statusv1.WatchRequest, statusv1.WatchResponse]("Watch").
		CallServerStream(ctx, signed(&statusv1.WatchRequest{}))
	check(err)
	for watch.Receive() {
		for _, session := range watch.Msg().Sessions {
			fmt.Printf("watch %s: %s\n", session.Status.SessionId, session.Status.Reason)
		}
	}
	fmt.Println("ended", connect.CodeOf(watch.Err()))
}
