package main

import (
	"encoding/json"
	"fmt"
	"net/http"

	"erun-status/tests/interop/contract"
)

// newPlainHandler uses only net/http and encoding/json, and encodes at each request.
func newPlainHandler(readModelText, sessionsText []byte) (http.Handler, error) {
	var model contract.EnvironmentReadModel
	if err := json.Unmarshal(readModelText, &model); err != nil {
		return nil, fmt.Errorf("--read-model: %w", err)
	}
	var sessions []contract.AISessionStatus
	if err := json.Unmarshal(sessionsText, &sessions); err != nil {
		return nil, fmt.Errorf("--sessions: %w", err)
	}
	mux := http.NewServeMux()
	for route, reply := range map[string]any{"read-model": &model, "ai-sessions": sessions} {
		mux.HandleFunc("GET /v1/environments/{id}/"+route, func(w http.ResponseWriter, r *http.Request) {
			if r.PathValue("id") != model.Environment.Name {
				http.NotFound(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			// It fails only when the caller has gone.
			_ = json.NewEncoder(w).Encode(reply)
		})
	}
	return mux, nil
}
