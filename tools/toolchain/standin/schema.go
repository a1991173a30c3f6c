package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// remembering keeps the manifest's part of a provider's schema in a file. AWS's whole schema
// takes seconds to make and to read, at every launch.
type remembering struct {
	tfprotov6.ProviderServer
	manifest manifest
	file     string
}

// schemas is what the file holds.
type schemas struct {
	Capabilities           *tfprotov6.ServerCapabilities
	Provider               *tfprotov6.Schema
	Resources, DataSources map[string]*tfprotov6.Schema
}

// spelled stands for a type in the file, since the real ones have private fields.
type spelled struct {
	tftypes.Type
	JSON []byte
}

func init() { gob.Register(spelled{}) }

func (r remembering) GetProviderSchema(
	ctx context.Context, request *tfprotov6.GetProviderSchemaRequest,
) (*tfprotov6.GetProviderSchemaResponse, error) {
	content, err := os.ReadFile(r.file)
	if errors.Is(err, fs.ErrNotExist) {
		var whole *tfprotov6.GetProviderSchemaResponse
		whole, err = r.ProviderServer.GetProviderSchema(ctx, request)
		if err != nil || !mayBeSkipped(whole) {
			return whole, err
		}
		content, err = r.save(whole)
	}
	if err != nil {
		return nil, err
	}
	var part schemas
	if err := gob.NewDecoder(bytes.NewReader(content)).Decode(&part); err != nil {
		return nil, fmt.Errorf("%s: %w", r.file, err)
	}
	err = part.convertTypes(func(t tftypes.Type) (tftypes.Type, error) {
		return tftypes.ParseJSONType(t.(spelled).JSON)
	})
	return &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: part.Capabilities,
		Provider:           part.Provider,
		ResourceSchemas:    part.Resources,
		DataSourceSchemas:  part.DataSources,
	}, err
}

// mayBeSkipped says whether the provider promises to work without being asked for its schema.
func mayBeSkipped(schema *tfprotov6.GetProviderSchemaResponse) bool {
	return schema != nil && len(schema.Diagnostics) == 0 &&
		schema.ServerCapabilities != nil && schema.ServerCapabilities.GetProviderSchemaOptional
}

func (r remembering) save(whole *tfprotov6.GetProviderSchemaResponse) ([]byte, error) {
	part := schemas{
		Capabilities: whole.ServerCapabilities,
		Provider:     whole.Provider,
		Resources:    named(whole.ResourceSchemas, r.manifest.Resources),
		DataSources:  named(whole.DataSourceSchemas, r.manifest.DataSources),
	}
	err := part.convertTypes(func(t tftypes.Type) (tftypes.Type, error) {
		text, err := t.MarshalJSON()
		return spelled{JSON: text}, err
	})
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(part); err != nil {
		return nil, err
	}
	// Other launches may be reading or writing the file. Process IDs repeat between sandboxes.
	draft := r.file + "." + rand.Text()
	if err := os.WriteFile(draft, content.Bytes(), 0o644); err != nil {
		return nil, err
	}
	return content.Bytes(), os.Rename(draft, r.file)
}

func named(all map[string]*tfprotov6.Schema, wanted map[string]entry) map[string]*tfprotov6.Schema {
	found := map[string]*tfprotov6.Schema{}
	for kind := range wanted {
		if schema, ok := all[kind]; ok {
			found[kind] = schema
		}
	}
	return found
}

func (s schemas) convertTypes(convert func(tftypes.Type) (tftypes.Type, error)) (err error) {
	blocks := []*tfprotov6.SchemaBlock{s.Provider.Block}
	for _, each := range s.Resources {
		blocks = append(blocks, each.Block)
	}
	for _, each := range s.DataSources {
		blocks = append(blocks, each.Block)
	}
	for i := 0; i < len(blocks); i++ {
		for _, nested := range blocks[i].BlockTypes {
			blocks = append(blocks, nested.Block)
		}
		for _, attribute := range blocks[i].Attributes {
			if attribute.NestedType != nil {
				blocks = append(blocks, &tfprotov6.SchemaBlock{Attributes: attribute.NestedType.Attributes})
			} else if attribute.Type, err = convert(attribute.Type); err != nil {
				return err
			}
		}
	}
	return nil
}
