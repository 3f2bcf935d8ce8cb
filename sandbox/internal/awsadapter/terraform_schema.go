package awsadapter

import (
	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of tfplugin5.proto, whose generated code is internal to its module.
const (
	resourceSchemas, dataSourceSchemas, functions, ephemeralSchemas, listSchemas, actionSchemas = 2, 3, 7, 8, 9, 11

	mapKey, mapValue                 = 1, 2
	schemaBlock, blockAttributes     = 2, 2
	attributeName, attributeOptional = 1, 5
)

// A field is one field of an encoded message.
type field struct {
	number protowire.Number
	// encoded includes the tag. content is set for strings and messages.
	encoded, content []byte
}

// trimTerraformSchema keeps only the members that the adapter serves. It also makes each resource's id a pure output,
// as pulumi-aws does; the bridge would otherwise add a property such as efsFileSystemId.
func trimTerraformSchema(response []byte) ([]byte, error) {
	served := map[string]bool{}
	for _, m := range members {
		served[m.terraform] = true
	}
	return editFields(response, func(f field) ([]byte, error) {
		switch {
		case f.number == resourceSchemas && served[stringField(f.content, mapKey)]:
			return editNested(f, []protowire.Number{mapValue, schemaBlock, blockAttributes}, makeIDComputed)
		case f.number == dataSourceSchemas && served[stringField(f.content, mapKey)]:
			return f.encoded, nil
		}
		switch f.number {
		case resourceSchemas, dataSourceSchemas, functions, ephemeralSchemas, listSchemas, actionSchemas:
			return nil, nil
		default:
			return f.encoded, nil
		}
	})
}

func makeIDComputed(attribute []byte) ([]byte, error) {
	isID := stringField(attribute, attributeName) == "id"
	return editFields(attribute, func(f field) ([]byte, error) {
		if isID && f.number == attributeOptional {
			return nil, nil
		}
		return f.encoded, nil
	})
}

// editNested re-encodes a message field, with every message at the path below it edited.
func editNested(parent field, path []protowire.Number, edit func([]byte) ([]byte, error)) ([]byte, error) {
	var content []byte
	var err error
	if len(path) == 0 {
		content, err = edit(parent.content)
	} else {
		content, err = editFields(parent.content, func(f field) ([]byte, error) {
			if f.number != path[0] {
				return f.encoded, nil
			}
			return editNested(f, path[1:], edit)
		})
	}
	return protowire.AppendBytes(protowire.AppendTag(nil, parent.number, protowire.BytesType), content), err
}

// editFields replaces each field of a message with the encoding that edit returns.
func editFields(message []byte, edit func(field) ([]byte, error)) ([]byte, error) {
	var edited []byte
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil, protowire.ParseError(length)
		}
		f := field{number: number, encoded: message[:length]}
		if kind == protowire.BytesType {
			f.content, _ = protowire.ConsumeBytes(f.encoded[protowire.SizeTag(number):])
		}
		encoded, err := edit(f)
		if err != nil {
			return nil, err
		}
		edited, message = append(edited, encoded...), message[length:]
	}
	return edited, nil
}

// stringField returns "" for a message that lacks the field or is malformed.
func stringField(message []byte, number protowire.Number) string {
	content, _ := editFields(message, func(f field) ([]byte, error) {
		if f.number != number {
			return nil, nil
		}
		return f.content, nil
	})
	return string(content)
}
