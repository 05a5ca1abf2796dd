package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Unset is what a check that connects to nothing gives for a variable that is not set. It passes for any credential.
const Unset = "https://not-set-here.invalid"

// ReadFile reads a configuration file on the machine of whoever applies it, with the variables and files that it names.
func ReadFile(path string, getenv func(string) string) (Input, error) {
	file, err := os.Open(path)
	if err != nil {
		return Input{}, err
	}
	defer file.Close()
	return Read(path, file, getenv)
}

// Read is ReadFile for an open file. The files that it names are relative to name's directory.
func Read(name string, r io.Reader, getenv func(string) string) (Input, error) {
	text, err := readText(r)
	if err != nil {
		return Input{}, fmt.Errorf("%s: %w", name, err)
	}
	in := Input{Name: name, Text: text, Env: map[string]string{}, Files: map[string]string{}}
	env := func(variable string) string {
		in.Env[variable] = getenv(variable)
		return in.Env[variable]
	}
	file := func(path string) string {
		in.Files[path] = readBeside(name, path)
		return in.Files[path]
	}
	_, err = parse(name, text, env, file)
	return in, err
}

// readBeside returns nothing for a file that cannot be read, which the parser reports with its line.
func readBeside(name, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(name), path)
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := readText(file)
	return strings.ToValidUTF8(text, "\uFFFD")
}

func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxFileSize+1))
	if len(data) > MaxFileSize {
		return "", tooLarge
	}
	return string(data), err
}
