// Toolhive runs ToolHive's per-server proxy with JWT checks and Cedar, for the
// benchmark. ToolHive's own command needs a container runtime to start that proxy.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/stacklok/toolhive/pkg/auth"
	"github.com/stacklok/toolhive/pkg/authz"
	"github.com/stacklok/toolhive/pkg/mcp"
	"github.com/stacklok/toolhive/pkg/transport/proxy/transparent"
	"github.com/stacklok/toolhive/pkg/transport/types"
)

func main() {
	port := flag.Int("port", 0, "the loopback port to listen on")
	upstream := flag.String("upstream", "", "the server's address")
	issuer := flag.String("issuer", "", "the OIDC issuer")
	audience := flag.String("audience", "", "the tokens' audience")
	policy := flag.String("policy", "", "the Cedar configuration file")
	flag.Parse()

	ctx := context.Background()
	authenticate, _, err := auth.GetAuthenticationMiddleware(ctx, &auth.TokenValidatorConfig{
		Issuer: *issuer, Audience: *audience, AllowPrivateIP: true, InsecureAllowHTTP: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	config, err := authz.LoadConfig(*policy)
	if err != nil {
		log.Fatal(err)
	}
	authorize, err := authz.CreateMiddlewareFromConfig(config, "bench", nil)
	if err != nil {
		log.Fatal(err)
	}
	proxy := transparent.NewTransparentProxyWithOptions("127.0.0.1", *port, *upstream, nil, nil, nil, false, false, "streamable-http", nil, nil, "", false,
		[]types.NamedMiddleware{{Name: "auth", Function: authenticate}, {Name: "parse", Function: mcp.ParsingMiddleware}, {Name: "authz", Function: authorize}})
	if err := proxy.Start(ctx); err != nil {
		log.Fatal(err)
	}
	select {}
}
