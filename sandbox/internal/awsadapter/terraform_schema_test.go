package awsadapter

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"
)

func message(number protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(fields...))
}

func TestTrimTerraformSchema(t *testing.T) {
	optional := protowire.AppendVarint(protowire.AppendTag(nil, attributeOptional, protowire.VarintType), 1)
	entry := func(section protowire.Number, name string, idFlags []byte) []byte {
		return message(section, message(mapKey, []byte(name)), message(mapValue, message(schemaBlock,
			message(blockAttributes, message(attributeName, []byte("id")), idFlags),
			message(blockAttributes, message(attributeName, []byte("tags")), optional))))
	}
	providerSchema := message(1, []byte("kept"))

	trimmed, err := trimTerraformSchema(slices.Concat(providerSchema,
		entry(resourceSchemas, "aws_s3_bucket", optional), entry(resourceSchemas, "aws_vpc", optional),
		entry(dataSourceSchemas, "aws_vpc", optional), entry(functions, "arn_parse", nil)))

	require.NoError(t, err)
	assert.Equal(t, slices.Concat(providerSchema, entry(resourceSchemas, "aws_vpc", nil), entry(dataSourceSchemas, "aws_vpc", optional)), trimmed)
	_, err = trimTerraformSchema(providerSchema[:3])
	assert.Error(t, err)
}
