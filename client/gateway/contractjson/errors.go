package contractjson

import (
	"net/http"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	statusv1 "erun-status/gen/erun/status/v1"
)

// Generated handlers keep only the text of a decoder's error, so this marks it.
const badBodyPrefix = "invalid body: "

// Every other code is a 500.
var httpStatuses = map[string]int{
	"INVALID_ARGUMENT": http.StatusBadRequest,
	"INVALID_BODY":     http.StatusBadRequest,
	"UNAUTHENTICATED":  http.StatusUnauthorized,
	"FORBIDDEN":        http.StatusForbidden,
	"NOT_FOUND":        http.StatusNotFound,
	"CONFLICT":         http.StatusConflict,
	"TOO_LARGE":        http.StatusRequestEntityTooLarge,
	"LIMIT_EXCEEDED":   http.StatusTooManyRequests,
	"UNSUPPORTED":      http.StatusNotImplemented,
}

// ErrorReply gives the HTTP status and body of a failed call.
func ErrorReply(failure *status.Status) (int, *statusv1.ErrorBody) {
	body := &statusv1.ErrorBody{Code: "INTERNAL_SERVER_ERROR", Message: failure.Message()}
	if failure.Code() == codes.InvalidArgument {
		body.Code = "INVALID_ARGUMENT"
		if cause, ok := strings.CutPrefix(body.Message, badBodyPrefix); ok {
			body.Code, body.Message = "INVALID_BODY", cause
		}
	}
	for _, detail := range failure.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			body.Code = info.Reason
		}
	}
	if code, ok := httpStatuses[body.Code]; ok {
		return code, body
	}
	return http.StatusInternalServerError, body
}
