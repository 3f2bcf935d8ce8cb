package awsfront

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lateTransport answers at once, and keeps the request's body, as net/http's writer does on a busy machine.
type lateTransport struct{ body io.Reader }

func (l *lateTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	l.body = request.Body
	answer := httptest.NewRecorder()
	_, err := answer.WriteString("<DescribeSubnetsResponse/>")
	return answer.Result(), err
}

func TestRequestBodyEndsCleanlyAfterTheAnswer(t *testing.T) {
	transport := new(lateTransport)
	f := Front{options: Options{MotoURL: "http://127.0.0.1"}, motoClient: &http.Client{Transport: transport}}
	_, err := f.motoEC2("us-east-1").DescribeSubnets(t.Context(), &ec2.DescribeSubnetsInput{})
	require.NoError(t, err)

	_, err = io.Copy(io.Discard, transport.body)
	assert.NoError(t, err, "net/http would drop the connection")
}
