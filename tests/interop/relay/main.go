// Command relay decodes replies of one type from stdin into the contract's plain
// structs, and encodes them again.
package main

import (
	"encoding/json"
	"log"
	"os"

	"erun-status/tests/interop/contract"
)

func relay[Reply any]() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	in.DisallowUnknownFields()
	for in.More() {
		var reply Reply
		if err := in.Decode(&reply); err != nil {
			log.Fatal(err)
		}
		if err := out.Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
}

func main() {
	map[string]func(){
		"EnvironmentReadModel": relay[contract.EnvironmentReadModel],
		"AISessionsResult":     relay[contract.AISessionsResult],
		"AISessionStatus":      relay[contract.AISessionStatus],
		"ListAISessions":       relay[[]contract.AISessionStatus],
		"ListResult":           relay[contract.ListResult],
	}[os.Args[1]]()
}
