package awsfront

import (
	"io"
	"net/http"
)

// sdkClient hides the WriteTo method of the AWS SDK's request bodies. The SDK closes a body as soon as the answer's
// headers arrive, and WriteTo then fails. If net/http has yet to check for the body's end, it takes that for a broken
// request, and drops the connection halfway through the answer.
type sdkClient struct{ *http.Client }

func (c sdkClient) Do(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		request.Body = struct{ io.ReadCloser }{request.Body}
	}
	return c.Client.Do(request) //nolint:gosec // The SDK is configured with a loopback endpoint.
}
