package lookup_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/provider/lookup"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec/datasource"
	"github.com/specdrop/specdrop/tests/expect"
)

const region = "eu-west-1"

// account makes look-ups in one region.
type account struct {
	*testing.T
	lookUps platform.LookUps
	region  string
}

func configFor(client *http.Client) aws.Config {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), HTTPClient: client,
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	}
}

func connect(t *testing.T, config aws.Config) account {
	t.Helper()
	return account{t, lookup.New(func(context.Context) (aws.Config, error) { return config, nil }, nil), region}
}

// try takes the arguments as YAML.
func (a account) try(source *datasource.Source, arguments string) (resource.Values, error) {
	a.Helper()
	var given map[string]any
	expect.NoError(a.T, yaml.Load([]byte("{"+arguments+"}"), &given))
	found, err := a.lookUps.Read(a.Context(), platform.LookUp{Source: source.Token, Region: a.region, Arguments: platform.Arguments(expect.Must(json.Marshal(given)))})
	if err != nil {
		return nil, err
	}
	var results map[string]any
	expect.NoError(a.T, json.Unmarshal([]byte(found.Value), &results))
	a.conforms(string(source.Token), results, &resource.Property{Type: resource.ObjectType, Fields: source.Results})
	return results, nil
}

func (a account) get(source *datasource.Source, arguments string) resource.Values {
	a.Helper()
	results, err := a.try(source, arguments)
	expect.NoError(a.T, err)
	return results
}

// conforms holds every answer to its declaration, which is all that `validate` has to go by.
func (a account) conforms(path string, value any, p *resource.Property) {
	a.Helper()
	var have resource.Type
	switch v := value.(type) {
	case string:
		have = resource.StringType
	case float64:
		have = resource.IntType
	case bool:
		have = resource.BoolType
	case []any:
		if have = resource.ListType; p.Type == have {
			for _, item := range v {
				a.conforms(path+"[]", item, p.Item)
			}
		}
	case map[string]any:
		if have = resource.ObjectType; p.Type == resource.MapType {
			for key, item := range v {
				a.conforms(path+"."+key, item, p.Item)
			}
			return
		}
		expect.Same(a.T, "results in "+path, len(p.Fields), len(v))
		for i := range p.Fields {
			a.conforms(path+"."+p.Fields[i].Name, v[p.Fields[i].Name], &p.Fields[i])
		}
	default:
		a.Fatalf("%s is missing", path)
	}
	expect.Same(a.T, "type of "+path, p.Type, have)
}
