package main

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"erun-status/gateway/contractjson"
	jsonv1 "erun-status/gen/erun/json/v1"
	statusv1 "erun-status/gen/erun/status/v1"
)

var methods = statusv1.File_erun_status_v1_service_proto.Services().Get(0).Methods()

// newMux gives the stock gateway, with the options that make it speak the contract.
func newMux(server *grpc.ClientConn) (*runtime.ServeMux, error) {
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, contractjson.Marshaler{}),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithForwardResponseOption(writeSuccessStatus),
		runtime.WithErrorHandler(writeCallError),
		runtime.WithRoutingErrorHandler(writeRoutingError),
	)
	return mux, statusv1.RegisterStatusServiceHandler(context.Background(), mux, server)
}

func writeSuccessStatus(ctx context.Context, w http.ResponseWriter, _ proto.Message) error {
	name, _ := runtime.RPCMethod(ctx)
	method := methods.ByName(protoreflect.Name(path.Base(name)))
	if code := proto.GetExtension(method.Options(), jsonv1.E_Method).(*jsonv1.MethodRules).GetStatus(); code != 0 {
		w.WriteHeader(int(code))
	}
	return nil
}

func writeError(w http.ResponseWriter, httpStatus int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	if httpStatus == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if httpStatus == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(httpStatus)
	// It fails only when the caller has gone.
	_ = contractjson.Marshaler{}.NewEncoder(w).Encode(&statusv1.ErrorBody{Code: code, Message: message})
}

func writeCallError(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
	if escape, ok := err.(*runtime.HTTPStatusError); ok {
		writeError(w, escape.HTTPStatus, "INVALID_ARGUMENT", escape.Error())
		return
	}
	httpStatus, body := contractjson.ErrorReply(status.Convert(err))
	writeError(w, httpStatus, body.Code, body.Message)
}

func writeRoutingError(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, httpStatus int) {
	if httpStatus != http.StatusMethodNotAllowed {
		writeError(w, http.StatusNotFound, "NOT_FOUND", fmt.Sprintf("there is no route %s", r.URL.EscapedPath()))
		return
	}
	allowed := strings.Join(allowedMethods(r.URL.EscapedPath()), ", ")
	w.Header().Set("Allow", allowed)
	writeError(w, httpStatus, "METHOD_NOT_ALLOWED", fmt.Sprintf("%s is not allowed here: use %s", r.Method, allowed))
}

// refusalsFirst makes a refused stream an ordinary HTTP error. The stock gateway
// would write it as a line of the stream, with a status of its own choosing.
func refusalsFirst(ctx context.Context, desc *grpc.StreamDesc, conn *grpc.ClientConn, method string, open grpc.Streamer, options ...grpc.CallOption) (grpc.ClientStream, error) {
	stream, err := open(ctx, desc, conn, method, options...)
	return refusableStream{stream}, err
}

type refusableStream struct{ grpc.ClientStream }

func (s refusableStream) Header() (metadata.MD, error) {
	header, err := s.ClientStream.Header()
	if header == nil && err == nil { // It has ended without a message.
		err = s.RecvMsg(&statusv1.WatchResponse{})
	}
	return header, err
}

var pathVariable = regexp.MustCompile(`\{[^}]*\}`)

// allowedMethods lists the HTTP methods that a path is served under.
func allowedMethods(requested string) []string {
	var allowed []string
	for i := range methods.Len() {
		rule := proto.GetExtension(methods.Get(i).Options(), annotations.E_Http).(*annotations.HttpRule).ProtoReflect()
		verb := rule.WhichOneof(rule.Descriptor().Oneofs().ByName("pattern"))
		if ok, _ := path.Match(pathVariable.ReplaceAllString(rule.Get(verb).String(), "*"), requested); ok {
			allowed = append(allowed, strings.ToUpper(string(verb.Name())))
		}
	}
	slices.Sort(allowed)
	return allowed
}
