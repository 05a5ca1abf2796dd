package openapi

import (
	"bytes"
	"cmp"
	"mime"
	"mime/multipart"
	"net/textproto"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/internal/source/httpcall"
)

// write puts a value into the request as its body.
func (b *body) write(req *httpcall.Request, value jsontext.Value) error {
	contentType := b.mediaType
	switch {
	case b.whole.file:
		file, err := readUpload(value)
		if err != nil {
			return err
		}
		req.Body = file.Bytes
	case isJSON(b.mediaType):
		req.Body = value
	case value.Kind() != '{':
		return httpcall.BadArguments("the body of a form must be an object")
	case b.mediaType == formType:
		form := newPairSet(b.fields, inField)
		for _, m := range membersOf(value) {
			if err := form.add(b.field(m.name), m.value); err != nil {
				return err
			}
		}
		req.Body = []byte(form.join("&"))
	default:
		var buffer bytes.Buffer
		form := multipart.NewWriter(&buffer)
		for _, m := range membersOf(value) {
			if err := b.field(m.name).writeParts(form, m.value); err != nil {
				return err
			}
		}
		_ = form.Close() // A buffer takes every write.
		req.Body, contentType = buffer.Bytes(), form.FormDataContentType()
	}
	return req.SetHeader("Content-Type", contentType)
}

// upload is a file given as an argument.
type upload struct {
	Filename    string  `json:"filename"`
	ContentType string  `json:"content_type"`
	Text        *string `json:"text"`
	Bytes       []byte  `json:"base64"`
}

// readUpload returns a file with Bytes set, however its content was given.
func readUpload(value jsontext.Value) (upload, error) {
	if value.Kind() == '"' {
		return upload{Bytes: []byte(httpcall.Text(value))}, nil
	}
	var file upload
	if err := json.Unmarshal(value, &file, json.RejectUnknownMembers(true)); err != nil || (file.Text != nil && file.Bytes != nil) {
		return upload{}, httpcall.BadArguments("a file must be text, or an object with either text or valid base64")
	}
	if file.Text != nil {
		file.Bytes = []byte(*file.Text)
	}
	return file, nil
}

// writeParts writes a field of a multipart form: one part, or one for each item of a list.
func (in *input) writeParts(form *multipart.Writer, value jsontext.Value) error {
	values := []member{{value: value}}
	if value.Kind() == '[' && !isJSON(in.mediaType) && (in.file || in.style == "" || in.explode) {
		values = membersOf(value)
	}
	for _, m := range values {
		if httpcall.Absent(m.value) {
			continue
		}
		filename, content, contentType := "", []byte(httpcall.Text(m.value)), in.mediaType
		switch {
		case in.file:
			file, err := readUpload(m.value)
			if err != nil {
				return err
			}
			if strings.Contains(contentType, "*") {
				contentType = ""
			}
			filename = cmp.Or(file.Filename, in.name)
			content, contentType = file.Bytes, cmp.Or(file.ContentType, contentType, "application/octet-stream")
		case isJSON(in.mediaType):
			content = m.value
		case m.value.Kind() == '[' && in.style != "" && !in.explode:
			content = []byte(strings.Join(in.parts(m.value, "", httpcall.Verbatim), in.delimiter(httpcall.Verbatim)))
		case !isScalar(m.value):
			contentType = jsonType
		}
		if err := writePart(form, in.name, filename, contentType, content); err != nil {
			return err
		}
	}
	return nil
}

func writePart(form *multipart.Writer, name, filename, contentType string, content []byte) error {
	// Many servers read only quoted names, which mime.FormatMediaType does not always write.
	quote := strings.NewReplacer(`\`, `\\`, `"`, "%22", "\r", "%0D", "\n", "%0A").Replace
	line := `form-data; name="` + quote(name) + `"`
	if filename != "" {
		line += `; filename="` + quote(filename) + `"`
	}
	header := textproto.MIMEHeader{"Content-Disposition": {line}}
	if contentType != "" {
		mediaType, parameters, err := mime.ParseMediaType(contentType)
		if err != nil {
			return httpcall.BadArguments("a file's content_type is not a media type")
		}
		header.Set("Content-Type", mime.FormatMediaType(mediaType, parameters))
	}
	part, _ := form.CreatePart(header) // A buffer takes every write.
	_, err := part.Write(content)
	return err
}
