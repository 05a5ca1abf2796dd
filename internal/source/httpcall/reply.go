package httpcall

import (
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
)

// Failed reports whether the request did not do what it asked. A redirect that was not followed has not.
func (r *Reply) Failed() bool {
	return r.Status >= 300 && r.Status != http.StatusSeeOther && r.Status != http.StatusNotModified
}

// MediaType returns the body's declared type, without parameters.
func (r *Reply) MediaType() string {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType
}

// IsText reports whether the body is given as text, where rules can read it.
// Whatever can be text is, so that JSON under a wrong content type does not slip past a redaction.
func (r *Reply) IsText() bool {
	mediaType := r.MediaType()
	return utf8.Valid(r.Body) || strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "json")
}

// Result returns the body as a tool result. The status follows it when the request failed or there is no body.
func (r *Reply) Result() source.Result {
	result := toolkit.Result{IsError: r.Failed(), LeftOut: r.TooLarge}
	switch {
	case len(r.Body) == 0:
	case r.IsText():
		result.AddData(r.Body)
	default:
		result.AddBinary(r.MediaType(), r.Body)
	}
	if result.IsError || len(r.Body) == 0 {
		result.AddText(r.statusLine())
	}
	return result.Done()
}

func (r *Reply) statusLine() string {
	line := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Status, http.StatusText(r.Status)))
	if location := r.Header.Get("Location"); location != "" {
		line += "\nLocation: " + location
	}
	if r.TooLarge {
		line += fmt.Sprintf("\nThe request ran, but its reply is over %d MiB and is left out.", MaxReply>>20)
	}
	return line
}
