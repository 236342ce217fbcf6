package main

import (
	"go/ast"
	"go/types"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/specdrop/specdrop/tests/expect"
)

const (
	module = "github.com/specdrop/specdrop/"
	sdk    = "github.com/aws/aws-sdk-go-v2/"
)

// code is every declaration of ours that a function links, with the objects that it uses.
type code map[types.Object][]types.Object

func loadCode(t *testing.T) code {
	t.Helper()
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"functions/...").Output()
	expect.NoError(t, err)
	ours := slices.DeleteFunc(strings.Fields(string(listed)), func(path string) bool { return !strings.HasPrefix(path, module) })
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.LoadSyntax}, ours...)
	expect.NoError(t, err)
	c := code{}
	for _, p := range loaded {
		equal(t, "errors in "+p.PkgPath, nil, p.Errors)
		for _, file := range p.Syntax {
			for _, declaration := range file.Decls {
				c.add(p.TypesInfo, declaration)
			}
		}
	}
	return c
}

func (c code) add(info *types.Info, node ast.Node) {
	var names []*ast.Ident
	switch node := node.(type) {
	case *ast.GenDecl:
		for _, spec := range node.Specs {
			c.add(info, spec)
		}
	case *ast.FuncDecl:
		names = []*ast.Ident{node.Name}
	case *ast.TypeSpec:
		names = []*ast.Ident{node.Name}
	case *ast.ValueSpec:
		names = node.Names
	}
	for _, name := range names {
		for inner := range ast.Preorder(node) {
			if ident, ok := inner.(*ast.Ident); ok && info.Uses[ident] != nil && info.Uses[ident].Pkg() != nil {
				c[info.Defs[name]] = append(c[info.Defs[name]], info.Uses[ident])
			}
		}
	}
}

// reach follows uses from the roots. A call through an interface reaches that method of each reached type that fits it.
func (c code) reach(isRoot func(types.Object) bool) map[types.Object]bool {
	reached := map[types.Object]bool{}
	var concrete []types.Type
	var abstract []*types.Func
	var visit func(types.Object)
	visit = func(o types.Object) {
		if f, ok := o.(*types.Func); ok {
			o = f.Origin()
		}
		if reached[o] {
			return
		}
		reached[o] = true
		if f, ok := o.(*types.Func); ok && f.Signature().Recv() != nil && types.IsInterface(f.Signature().Recv().Type()) {
			abstract = append(abstract, f)
		} else if _, ok := o.(*types.TypeName); ok && strings.HasPrefix(o.Pkg().Path(), module) && !types.IsInterface(o.Type()) {
			concrete = append(concrete, types.NewPointer(o.Type()))
		}
		for _, used := range c[o] {
			visit(used)
		}
	}
	for o := range c {
		if isRoot(o) {
			visit(o)
		}
	}
	for known := 0; known < len(reached); {
		known = len(reached)
		for _, kind := range concrete {
			for _, called := range abstract {
				if method, _, _ := types.LookupFieldOrMethod(kind, true, called.Pkg(), called.Name()); method != nil && fitsReceiver(kind, called) {
					visit(method)
				}
			}
		}
	}
	return reached
}

// fitsReceiver lets any type fit a generic interface.
func fitsReceiver(kind types.Type, method *types.Func) bool {
	receiver := method.Signature().Recv().Type()
	named, _ := receiver.(*types.Named)
	return named != nil && named.TypeParams().Len() > 0 || types.Implements(kind, receiver.Underlying().(*types.Interface))
}

var (
	// An operation shows as its method, its input or its paginator.
	operationName = regexp.MustCompile(`^(?:New)?(\w+?)(?:Input|Paginator)?$`)
	// iamNames are where IAM's name differs. Anyone may ask who they are.
	iamNames = map[string]string{
		"s3:ListObjectsV2": "s3:ListBucket", "dynamodb:TransactWriteItems": "dynamodb:PutItem", "lambda:Invoke": "lambda:InvokeFunction", "sts:GetCallerIdentity": "",
		"s3:ListObjectVersions": "s3:ListBucketVersions",
	}
	// IAM checks each kind of item in a transaction by itself.
	transactionItems = map[string]string{"Delete": "dynamodb:DeleteItem", "Check": "dynamodb:ConditionCheckItem"}
)

// actionOf names what IAM checks when one of our declarations uses an object, if anything.
func actionOf(user, used types.Object) string {
	path := used.Pkg().Path()
	if _, constant := used.(*types.Const); constant && path == module+"shared/platform" && !strings.HasPrefix(user.Pkg().Path(), path) {
		return transactionItems[used.Name()]
	}
	if path == sdk+"credentials/stscreds" && used.Name() == "NewAssumeRoleProvider" {
		return "sts:AssumeRole"
	}
	service, inSDK := strings.CutPrefix(path, sdk+"service/")
	if !inSDK {
		return ""
	}
	operation := operationName.FindStringSubmatch(used.Name())[1]
	if _, field := used.(*types.Var); field || used.Pkg().Scope().Lookup("Client") == nil {
		return ""
	}
	if method, _, _ := types.LookupFieldOrMethod(used.Pkg().Scope().Lookup("Client").Type(), true, nil, operation); method == nil || operation == "Options" {
		return ""
	}
	if name, differs := iamNames[service+":"+operation]; differs {
		return name
	}
	return strings.TrimSuffix(service, "v2") + ":" + operation
}

func (c code) actionsOf(function string) map[string]types.Object {
	actions := map[string]types.Object{}
	for user := range c.reach(func(o types.Object) bool {
		// The providers count as a whole, since the SDKs call back into them. A Find counts only if it is reached, as it is for `import`.
		inProviders := strings.HasPrefix(o.Pkg().Path(), module+"shared/provider") && o.Name() != "Find"
		return o.Pkg().Path() == module+"functions/"+strings.ToLower(function) || function == "Worker" && inProviders
	}) {
		for _, used := range c[user] {
			if action := actionOf(user, used); action != "" {
				actions[action] = user
			}
		}
	}
	return actions
}

func TestEachFunctionMayMakeEveryCallThatItsCodeCanReach(t *testing.T) {
	t.Parallel()
	c := loadCode(t)
	var forFleets []need
	for function, known := range map[string][]string{
		"Upload":   {"s3:ListBucket", "sqs:SendMessage"},
		"Trigger":  {"dynamodb:PutItem", "dynamodb:Query", "sns:Publish", "ssm:GetParametersByPath"},
		"Schedule": {"dynamodb:PutItem", "s3:ListBucket", "sqs:SendMessage"},
		"Chat":     {"dynamodb:GetItem", "dynamodb:PutItem", "secretsmanager:GetSecretValue", "sns:Publish", "ssm:GetParametersByPath"},
		"Worker": {
			"codedeploy:ListDeployments", "autoscaling:PutWarmPool", "ec2:CreateLaunchTemplateVersion", "s3:PutObject", "dynamodb:ConditionCheckItem",
			"scheduler:UpdateSchedule", "secretsmanager:GetSecretValue", "ssm:GetParameter", "ssm:GetParametersByPath", "sts:AssumeRole",
		},
	} {
		actions := c.actionsOf(function)
		for action, caller := range actions {
			switch {
			case isTried(function+"Role", action):
			case function == "Worker":
				forFleets = append(forFleets, need{action: action, cause: caller.String()})
			default:
				t.Errorf("whichRolesMay does not show that the role of %s has %s, which it needs for %s", function, action, caller)
			}
		}
		for _, action := range known {
			equal(t, function+": the search finds "+action, true, actions[action] != nil)
		}
	}
	checkNeeds(t, forFleets, called)
}
