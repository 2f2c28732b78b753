package catalog

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
)

// Audience is what a token must have been issued for.
const Audience = "catalog"

const defaultLimit = "20"

type api struct{ verifier *oidc.IDTokenVerifier }

// newAPI returns the service's own HTTP API, for people who sign in at the issuer.
func newAPI(ctx context.Context, issuer string) (*http.ServeMux, error) {
	provider, err := oidc.NewProvider(ctx, issuer)
	if err != nil {
		return nil, err
	}
	a := api{provider.Verifier(&oidc.Config{ClientID: Audience})}
	mux := http.NewServeMux()
	mux.Handle("GET /catalogs", a.signedIn(listCatalogs))
	mux.Handle("GET /catalogs/{catalog}", a.member(getCatalog))
	mux.Handle("GET /catalogs/{catalog}/categories", a.member(listCategories))
	mux.Handle("GET /catalogs/{catalog}/products/{sku}", a.member(getProduct))
	return mux, nil
}

// signedIn learns who is calling from their own token, and from nothing that a gateway says.
func (a api) signedIn(next func(w http.ResponseWriter, r *http.Request, person string)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, err := a.verifier.Verify(r.Context(), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if err != nil {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "a valid bearer token is required", http.StatusUnauthorized)
			return
		}
		next(w, r, token.Subject)
	}
}

// member is the per-row gate, which Ambit calls the target gate.
func (a api) member(next func(http.ResponseWriter, *http.Request, catalog)) http.HandlerFunc {
	return a.signedIn(func(w http.ResponseWriter, r *http.Request, person string) {
		i := slices.IndexFunc(catalogs, func(c catalog) bool { return c.ID == r.PathValue("catalog") })
		switch {
		case i < 0:
			http.Error(w, "there is no such catalog", http.StatusNotFound)
		case !catalogs[i].admits(person):
			http.Error(w, "you are not a member of this catalog", http.StatusForbidden)
		default:
			next(w, r, catalogs[i])
		}
	})
}

func (c catalog) admits(person string) bool { return slices.Contains(c.members, person) }

func listCatalogs(w http.ResponseWriter, r *http.Request, person string) {
	replyPage(w, r, slices.DeleteFunc(slices.Clone(catalogs), func(c catalog) bool { return !c.admits(person) }))
}

func getCatalog(w http.ResponseWriter, _ *http.Request, c catalog) { reply(w, c) }

func listCategories(w http.ResponseWriter, r *http.Request, c catalog) { replyPage(w, r, c.categories) }

func getProduct(w http.ResponseWriter, r *http.Request, c catalog) {
	p, ok := c.products[r.PathValue("sku")]
	if !ok {
		http.Error(w, "there is no such product", http.StatusNotFound)
		return
	}
	reply(w, p)
}

func replyPage[T any](w http.ResponseWriter, r *http.Request, all []T) {
	start, cursorErr := strconv.Atoi(cmp.Or(r.FormValue("cursor"), "0"))
	limit, limitErr := strconv.Atoi(cmp.Or(r.FormValue("limit"), defaultLimit))
	if cursorErr != nil || limitErr != nil || start < 0 || start > len(all) || limit < 1 {
		http.Error(w, "cursor must be the next_cursor of an earlier page, and limit at least 1", http.StatusBadRequest)
		return
	}
	page := struct {
		Items      []T    `json:"items"`
		NextCursor string `json:"next_cursor,omitempty"`
	}{Items: all[start:]}
	if len(page.Items) > limit {
		page.Items, page.NextCursor = page.Items[:limit], strconv.Itoa(start+limit)
	}
	reply(w, page)
}

func reply(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, v) // it fails only if the client has gone
}
