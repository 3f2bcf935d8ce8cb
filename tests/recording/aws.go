package recording

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eksefs/pulumi-eksefs/sandbox"
	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
)

// awsWrite is a request that changed something in AWS.
type awsWrite struct {
	Service     string `json:"service"`
	Method      string `json:"method"`
	URI         string `json:"uri"`
	ContentType string `json:"contentType,omitempty"`
	Body        string `json:"body,omitempty"`
	// NewIDs are the IDs that AWS chose, in the order of the answer.
	NewIDs []string `json:"newIds,omitempty"`
}

var (
	signedFor = regexp.MustCompile(`/([^/]+)/aws4_request`)
	readOnly  = regexp.MustCompile(`(Action=|^\w+\.)(Describe|List|Get)`)
	chosenID  = regexp.MustCompile(`\b(fs|fsap|fsmt|sg|sgr|eni|a)-[0-9a-z]{8,17}\b|\bkey/[0-9a-f-]{36}|\b[a-z2-7]{26}\b`)
	// The names of volumes and claims are hashes of these IDs, so a restored stack needs the very same ones.
	hashedID = regexp.MustCompile(`^(fs|fsap)-`)
)

func (w awsWrite) newIDsIn(answer string) (ids []string) {
	for _, id := range chosenID.FindAllString(answer, -1) {
		if !strings.Contains(w.URI+w.Body, id) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// awsLog is a proxy for a sandbox's AWS API that keeps the writes that succeed.
type awsLog struct {
	front http.Handler
	// mutex is held for a whole call, so that writes are kept in the order in which they took effect.
	mutex  sync.Mutex
	writes []awsWrite
}

func serveAWSLog(t testing.TB, front *awsfront.Front) (log *awsLog, address string) {
	t.Helper()
	target, err := url.Parse(front.URL())
	require.NoError(t, err)
	log = &awsLog{front: httputil.NewSingleHostReverseProxy(target)}
	server := httptest.NewServer(log)
	t.Cleanup(server.Close)
	return log, server.URL
}

func (l *awsLog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	service := signedFor.FindStringSubmatch(r.Header.Get("Authorization"))
	if err != nil || service == nil {
		http.Error(w, "this is no signed AWS call", http.StatusBadRequest)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if r.Method == http.MethodGet || readOnly.Match(body) || readOnly.MatchString(r.Header.Get("X-Amz-Target")) {
		l.front.ServeHTTP(w, r)
		return
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	answer := &copyingWriter{ResponseWriter: w}
	l.front.ServeHTTP(answer, r)
	if answer.status < http.StatusBadRequest {
		write := awsWrite{Service: service[1], Method: r.Method, URI: r.URL.RequestURI(), ContentType: r.Header.Get("Content-Type"), Body: string(body)}
		write.NewIDs = write.newIDsIn(answer.body.String())
		l.writes = append(l.writes, write)
	}
}

func (l *awsLog) kept() []awsWrite {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.writes)
}

// copyingWriter keeps a copy of the answer that passes through it.
type copyingWriter struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (c *copyingWriter) WriteHeader(status int) {
	c.status = status
	c.ResponseWriter.WriteHeader(status)
}

func (c *copyingWriter) Write(part []byte) (int, error) {
	return io.MultiWriter(&c.body, c.ResponseWriter).Write(part)
}

// replay repeats the writes, and returns the new ID for each recorded one that has changed.
func replay(t testing.TB, front *awsfront.Front, writes []awsWrite) map[string]string {
	t.Helper()
	changed := map[string]string{}
	for _, recorded := range writes {
		write := substituted(t, recorded, changed)
		ids := write.newIDsIn(write.send(t, front))
		require.Len(t, ids, len(recorded.NewIDs), "the IDs in the answer to %+v", write)
		for i, id := range recorded.NewIDs {
			if hashedID.MatchString(id) && id != ids[i] {
				front.Alias(ids[i], id)
			} else {
				changed[id] = ids[i]
			}
		}
	}
	return changed
}

func (w awsWrite) send(t testing.TB, front *awsfront.Front) (answer string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), w.Method, front.URL()+w.URI, strings.NewReader(w.Body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", w.ContentType)
	// The front takes the caller, region and service from the signature's scope, and verifies nothing.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+awsfront.UnobservedAccessKey+"/20000101/"+sandbox.Region+"/"+w.Service+
		"/aws4_request, SignedHeaders=host, Signature=0")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Less(t, response.StatusCode, http.StatusBadRequest, "%+v: %s", w, body)
	return string(body)
}
