package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/e2e/driver"
)

// fullPage is how many items a page of the portal shows.
const fullPage = 50

type items[T any] struct {
	Items []T `json:"items"`
}

// listOf reads a page of a list, which must have count items.
func listOf(c driver.Client, path string, count int) work {
	path, query, _ := strings.Cut(path, "?")
	path = fmt.Sprintf("%s?limit=%d&%s", path, fullPage, query)
	return func(ctx context.Context) error {
		list, err := driver.Fetch[items[jsontext.Value]](ctx, c, http.MethodGet, path, "", http.StatusOK)
		if err == nil && len(list.Items) != count {
			err = fmt.Errorf("GET %s: got %d items, want %d", path, len(list.Items), count)
		}
		return err
	}
}

// pageOf reads a page in which count different texts must match the pattern.
func pageOf(c driver.Client, path, pattern string, count int) work {
	expression := regexp.MustCompile(pattern)
	return func(ctx context.Context) error {
		reply, err := c.Send(ctx, http.MethodGet, path, nil)
		if err != nil {
			return err
		}
		found := expression.FindAllString(string(reply.Body), -1)
		slices.Sort(found)
		if found = slices.Compact(found); reply.Status != http.StatusOK || len(found) != count {
			return fmt.Errorf("GET %s: got %d with %d of %s, want 200 with %d", path, reply.Status, len(found), pattern, count)
		}
		return nil
	}
}

// pageWith reads a page that must hold a text.
func pageWith(c driver.Client, path, text string) work {
	return pageOf(c, path, regexp.QuoteMeta(text), 1)
}
