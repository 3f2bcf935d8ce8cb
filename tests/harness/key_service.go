package harness

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
)

// keyServiceFlag has a stack keep its data key with keyService. Pulumi encrypts secrets with that key as it does with a
// passphrase's, which would cost every command a quarter of a second to derive.
const keyServiceFlag = "--secrets-provider=hashivault://test"

// keyService returns the variables that lead Pulumi to a stand-in for Vault's transit engine. It wraps a key as itself.
var keyService = sync.OnceValue(func() []string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var given struct{ Plaintext, Ciphertext string }
		err := json.NewDecoder(r.Body).Decode(&given)
		if err == nil {
			err = json.NewEncoder(w).Encode(map[string]any{"data": map[string]string{"ciphertext": given.Plaintext, "plaintext": given.Ciphertext}})
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}))
	return []string{"VAULT_SERVER_URL=" + server.URL, "VAULT_SERVER_TOKEN=test"}
})
