// Package stored reads and writes the advisers' fitted models as versioned JSON.
package stored

import (
	"encoding/json"
	"fmt"
	"io"
)

const maxBytes = 64 << 20

// Format names a kind of file and the version that this build reads and writes.
type Format struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
}

type envelope struct {
	Format
	Model json.RawMessage `json:"model"`
}

// Write stores model.
func (f Format) Write(w io.Writer, model any) error {
	encoded, err := json.Marshal(model)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(envelope{Format: f, Model: encoded})
}

// Read fills model, which the caller must then validate.
func (f Format) Read(r io.Reader, model any) error {
	var file envelope
	if err := json.NewDecoder(io.LimitReader(r, maxBytes)).Decode(&file); err != nil {
		return fmt.Errorf("not a %s, or cut short, or over %d MiB: %w", f.Kind, maxBytes>>20, err)
	}
	if file.Kind != f.Kind {
		return fmt.Errorf("not a %s: its kind is %.60q", f.Kind, file.Kind)
	}
	if file.Version != f.Version {
		return fmt.Errorf("the %s has version %d, and this prism reads version %d; fit it again", f.Kind, file.Version, f.Version)
	}
	if err := json.Unmarshal(file.Model, model); err != nil {
		return fmt.Errorf("damaged %s: %w", f.Kind, err)
	}
	return nil
}
