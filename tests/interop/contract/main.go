// Command contract is a client with no stubs: it decodes replies of one type from
// stdin into structs written from the contract, not the protos, and encodes them again.
package main

import (
	"encoding/json"
	"log"
	"os"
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
		"EnvironmentReadModel": relay[EnvironmentReadModel],
		"AISessionsResult":     relay[AISessionsResult],
		"AISessionStatus":      relay[AISessionStatus],
		"ListAISessions":       relay[[]AISessionStatus],
		"ListResult":           relay[ListResult],
	}[os.Args[1]]()
}
