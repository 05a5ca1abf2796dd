package mcp

import (
	"bytes"
	"hash/maphash"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/policy"
)

var seed = maphash.MakeSeed()

// listing is a tool's entry in tools/list, in a form that strict clients accept. They refuse a whole list for one entry.
type listing struct {
	rest   jsontext.Value // all but the name and the output schema
	output jsontext.Value
	hash   uint64
}

func describe(def *source.Tool) *listing {
	l := &listing{output: widened(def.OutputSchema), rest: mcpwire.JSON(struct {
		Title       string         `json:"title,omitempty"`
		Description string         `json:"description,omitempty"`
		InputSchema jsontext.Value `json:"inputSchema"`
		Annotations jsontext.Value `json:"annotations,omitempty"`
	}{def.Title, def.Description, inputSchema(def.InputSchema), def.Annotations})}
	l.hash = maphash.Bytes(seed, slices.Concat(l.rest, l.output))
	return l
}

// inputSchema returns a schema that says that it is of an object, and whose properties are objects too.
// Where nothing needs to change, the properties keep their order, which models and forms follow.
func inputSchema(schema jsontext.Value) jsontext.Value {
	var root, properties mcpwire.Object
	if json.Unmarshal(withoutHeaderMarks(schema), &root) != nil || root == nil {
		return jsontext.Value(`{"type":"object"}`)
	}
	root["type"] = jsontext.Value(`"object"`)
	if json.Unmarshal(root["properties"], &properties) == nil {
		for name, property := range properties {
			if spelled, ok := spelledOut[property.Kind()]; ok {
				properties[name] = spelled
				root["properties"] = nil
			}
		}
		if root["properties"] == nil {
			root["properties"] = mcpwire.JSON(properties)
		}
	}
	return mcpwire.JSON(root)
}

var spelledOut = map[jsontext.Kind]jsontext.Value{'t': empty, 'f': jsontext.Value(`{"not":{}}`)}

// withoutHeaderMarks removes x-mcp-header, which would have clients copy arguments into headers that proxies log.
// Holdpoint writes those headers itself, from the arguments that policy let through.
func withoutHeaderMarks(schema jsontext.Value) jsontext.Value {
	var members, properties mcpwire.Object
	if !bytes.Contains(schema, []byte(`"x-mcp-header"`)) || json.Unmarshal(schema, &members) != nil {
		return schema
	}
	delete(members, "x-mcp-header")
	if json.Unmarshal(members["properties"], &properties) == nil {
		for name, property := range properties {
			properties[name] = withoutHeaderMarks(property)
		}
		members["properties"] = mcpwire.JSON(properties)
	}
	return mcpwire.JSON(members)
}

var (
	anyReference        = regexp.MustCompile(`"\$(ref|dynamicRef|recursiveRef)"`)
	definitionReference = regexp.MustCompile(`"\$ref"\s*:\s*"#/(\$defs|definitions)/`)
)

// widened returns an output schema that also admits the reply to a call that has not ended, or nil if there can be none.
func widened(schema jsontext.Value) jsontext.Value {
	var own mcpwire.Object
	if json.Unmarshal(schema, &own) != nil || string(own["type"]) != `"object"` ||
		len(anyReference.FindAll(schema, -1)) != len(definitionReference.FindAll(schema, -1)) {
		return nil
	}
	root := mcpwire.Object{"type": own["type"]}
	for _, name := range []string{"$schema", "$defs", "definitions"} {
		if own[name] != nil {
			root[name] = own[name]
			delete(own, name)
		}
	}
	delete(own, "$id")
	root["anyOf"] = mcpwire.JSON([]jsontext.Value{mcpwire.JSON(own), jsontext.Value(unfinishedSchema)})

	wide := mcpwire.JSON(root)
	if _, err := policy.CompileSchema(wide); err != nil {
		return nil
	}
	return wide
}
