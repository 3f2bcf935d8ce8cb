package awsfront

import (
	"cmp"
	"encoding/json"
	"net/http"
)

// keyARN resolves a key's ID, alias or ARN to the key's own ARN, which is what EFS reports. Empty means AWS's key.
func (f *Front) keyARN(r *request, key string) (string, error) {
	key = cmp.Or(key, "alias/aws/elasticfilesystem")
	header := scopeHeader(r.Region, "kms")
	header.Set("X-Amz-Target", "TrentService.DescribeKey")
	header.Set("Content-Type", "application/x-amz-json-1.1")
	body, err := json.Marshal(object{"KeyId": key})
	if err != nil {
		return "", err
	}
	answer, err := f.send(r, http.MethodPost, "/", header, body)
	if isRefusal(err) {
		return "", badRequest("The KMS key %q does not exist.", key)
	}
	if err != nil {
		return "", err
	}
	var out struct{ KeyMetadata struct{ Arn, KeySpec string } }
	if err := json.Unmarshal(answer.body, &out); err != nil {
		return "", err
	}
	if spec := out.KeyMetadata.KeySpec; spec != "" && spec != "SYMMETRIC_DEFAULT" {
		return "", badRequest("The KMS key %q is not symmetric.", key)
	}
	return out.KeyMetadata.Arn, nil
}
