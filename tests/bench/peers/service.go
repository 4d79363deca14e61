package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"erun-status/gateway/contractjson"
	statusv1 "erun-status/gen/erun/status/v1"
)

// service is behind both grpc-go and grpc-gateway.
type service struct {
	statusv1.UnimplementedStatusServiceServer
	model    statusv1.EnvironmentReadModel
	sessions statusv1.AISessionsResult
}

func newService(readModel, sessions []byte) (*service, error) {
	s, codec := &service{}, contractjson.Marshaler{}
	if err := codec.Unmarshal(readModel, &s.model); err != nil {
		return nil, fmt.Errorf("--read-model: %w", err)
	}
	if err := codec.Unmarshal(fmt.Appendf(nil, `{"sessions":%s}`, sessions), &s.sessions); err != nil {
		return nil, fmt.Errorf("--sessions: %w", err)
	}
	s.sessions.Tenant, s.sessions.Environment = s.model.Tenant, s.model.Environment.GetName()
	return s, nil
}

func (s *service) check(environment string) error {
	if environment != "" && environment != s.sessions.Environment {
		return status.Error(codes.NotFound, "there is no such environment")
	}
	return nil
}

func (s *service) GetReadModel(_ context.Context, request *statusv1.GetReadModelRequest) (*statusv1.EnvironmentReadModel, error) {
	return &s.model, s.check(request.EnvironmentId)
}

func (s *service) ListAISessions(_ context.Context, request *statusv1.ListAISessionsRequest) (*statusv1.AISessionsResult, error) {
	return &s.sessions, s.check(request.EnvironmentId)
}

// newGateway gives grpc-gateway at its fastest: in process, with no gRPC hop.
func newGateway(s *service, marshaler string) (http.Handler, error) {
	var options []runtime.ServeMuxOption
	switch marshaler {
	case "protojson":
	case "contract":
		options = append(options, runtime.WithMarshalerOption(runtime.MIMEWildcard, contractjson.Marshaler{}))
	default:
		return nil, fmt.Errorf("--marshaler must be protojson or contract; got %q", marshaler)
	}
	mux := runtime.NewServeMux(options...)
	return mux, statusv1.RegisterStatusServiceHandlerServer(context.Background(), mux, s)
}
