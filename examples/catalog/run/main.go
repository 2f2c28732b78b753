// Run serves the example catalog with a throw-away issuer, and says how to put Ambit in front of it.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/ambit-gate/ambit/examples/catalog"
	"github.com/ambit-gate/ambit/internal/devissuer"
)

func main() {
	issuer, err := devissuer.Start()
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	address := "http://" + listener.Addr().String()
	handler, err := catalog.New(context.Background(), issuer.URL, address)
	if err != nil {
		log.Fatal(err)
	}
	token := func(client string) string {
		return issuer.Token(map[string]any{"sub": "alice", "aud": catalog.Audience, "roles": []string{"buyer"}, "azp": client})
	}
	fmt.Printf(`# In another terminal. The tokens last an hour.
export ISSUER_URL=%s
export CATALOG_URL=%s
export ALICE=%s
export BROWSER_FOR_ALICE=%s

# The catalog's own API:
curl -H "Authorization: Bearer $ALICE" $CATALOG_URL/catalogs

# Ambit in front of its MCP server. Give your client either token as its bearer:
go run ./cmd/ambit serve -c examples/catalog/ambit.yaml
`, issuer.URL, address, token("web-app"), token("browser-bot"))
	log.Fatal(http.Serve(listener, handler))
}
