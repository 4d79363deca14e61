package contractjson

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	statusv1 "erun-status/gen/erun/status/v1"
)

// These are the differences that docs/clients.md lists.
func TestSpellingBesideAnUnmodifiedGateway(t *testing.T) {
	_, unmodified := runtime.MarshalerForRequest(runtime.NewServeMux(), &http.Request{})
	session := &statusv1.AISessionStatus{
		State:        statusv1.AISessionState_AI_SESSION_STATE_OOM_KILLED,
		LastActivity: timestamppb.New(time.Unix(0, 5e8)),
		ExitCode:     proto.Int64(137),
	}
	for _, c := range []struct {
		value       any
		ours, stock string
	}{
		{session, `"state":"oom-killed"`, `"state":"AI_SESSION_STATE_OOM_KILLED"`},
		{session, `"exitCode":137`, `"exitCode":"137"`},
		{session, `"1970-01-01T00:00:00Z"`, `"1970-01-01T00:00:00.500Z"`},
		{session, `"sessionId":"","state"`, `"sessionId":"","tool":"","state"`},
		{&statusv1.IdlePolicy{Timeout: durationpb.New(5 * time.Minute)}, `"timeout":300000000000`, `"timeout":"300s"`},
		{&statusv1.EnvironmentReadModel{}, `"state":""}`, `"cloudContext":null`},
		{&statusv1.DeployDiagnosis{}, `"HelmStatus":""`, `"HelmStatus":""`},
		{status.New(codes.InvalidArgument, "no").Proto(), `{"code":"INVALID_ARGUMENT","message":"no"}`, `{"code":3,"message":"no","details":[]}`},
	} {
		for marshaler, want := range map[runtime.Marshaler]string{Marshaler{}: c.ours, unmodified: c.stock} {
			text, err := marshaler.Marshal(c.value)
			var got bytes.Buffer
			if err != nil || json.Compact(&got, text) != nil || !strings.Contains(got.String(), want) {
				t.Errorf("%T wrote %s (%v), which lacks %s", marshaler, text, err, want)
			}
		}
	}

	for marshaler, want := range map[runtime.Marshaler]statusv1.AISessionEvent{
		Marshaler{}: statusv1.AISessionEvent_AI_SESSION_EVENT_TURN_END,
		unmodified:  statusv1.AISessionEvent_AI_SESSION_EVENT_UNSPECIFIED,
	} {
		var report statusv1.AISessionReport
		if err := marshaler.Unmarshal([]byte(`{"event":"turn-end"}`), &report); err != nil || report.Event != want {
			t.Errorf("%T read %v (%v), not %v", marshaler, report.Event, err, want)
		}
	}
}
