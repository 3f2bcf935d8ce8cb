package cluster

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/ekstoken"
)

// authenticator is the API server's token webhook, in the place of EKS's IAM authenticator.
type authenticator struct {
	key    string
	exists func(ctx context.Context, region, name string) (bool, error)
}

func (a authenticator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review authenticationv1.TokenReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if token, err := ekstoken.Decode(review.Spec.Token); err == nil && a.signed(token) {
		review.Status.User = userOf(token)
		if review.Status.Authenticated, err = a.exists(r.Context(), token.Region, token.Cluster); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

func (a authenticator) signed(token ekstoken.Token) bool {
	return subtle.ConstantTimeCompare([]byte(token.Key), []byte(a.key)) == 1 && time.Now().Before(token.Expires)
}

func userOf(token ekstoken.Token) authenticationv1.UserInfo {
	if token.User == "" {
		return authenticationv1.UserInfo{Username: "kubernetes-admin", Groups: []string{"system:masters"}}
	}
	return authenticationv1.UserInfo{Username: token.User}
}
