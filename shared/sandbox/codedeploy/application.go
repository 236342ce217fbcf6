package codedeploy

import (
	"cmp"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const (
	platformServer = "Server"
	platformLambda = "Lambda"
	platformECS    = "ECS"

	maxApplications = 1000
)

type Application struct {
	Region, ID, Name string
	ComputePlatform  string
	CreatedAt        time.Time
	Tags             map[string]string
}

// applications are keyed by region and name.
const applications core.Table[Application] = "codedeploy.application"

func (a Application) save(tx *core.Tx) { applications.Put(tx, a, a.Region, a.Name) }

func (a Application) info() output {
	return output{
		"applicationId": a.ID, "applicationName": a.Name, "computePlatform": a.ComputePlatform,
		"createTime": epochSeconds(a.CreatedAt), "linkedToGitHub": false,
	}
}

func checkPlatform(platform string) *apiError {
	return checkEnum("InvalidComputePlatform", "computePlatform", platform, platformServer, platformLambda, platformECS)
}

func (c call) application(name string) (Application, *apiError) {
	app, found := applications.Get(c.tx, c.region, name)
	return app, cmp.Or(
		checkName("Application", name),
		refuseIf(!found, "ApplicationDoesNotExist", "No application found for name: %s", name),
	)
}

func (c call) checkNewApplicationName(name string) *apiError {
	return cmp.Or(
		checkName("Application", name),
		refuseIf(applications.Has(c.tx, c.region, name), "ApplicationAlreadyExists", "Application already exists: %s", name),
	)
}

type applicationInput struct {
	ApplicationName    string
	NewApplicationName string
	ComputePlatform    string
	Tags               []tag
}

func createApplication(c call, in applicationInput) (output, *apiError) {
	app := Application{
		Region: c.region, ID: c.tx.NextUUID(), Name: in.ApplicationName, CreatedAt: c.tx.Now,
		ComputePlatform: cmp.Or(in.ComputePlatform, platformServer), Tags: map[string]string{},
	}
	if refused := cmp.Or(
		c.checkNewApplicationName(app.Name),
		checkPlatform(app.ComputePlatform),
		addTags(app.Tags, in.Tags),
		refuseIf(applications.Count(c.tx, c.region) >= maxApplications, "ApplicationLimitExceeded", "A region holds at most %d applications", maxApplications),
	); refused != nil {
		return nil, refused
	}
	app.save(c.tx)
	return output{"applicationId": app.ID}, nil
}

func getApplication(c call, in applicationInput) (output, *apiError) {
	app, refused := c.application(in.ApplicationName)
	return output{"application": app.info()}, refused
}

func batchGetApplications(c call, in struct{ ApplicationNames []string }) (output, *apiError) {
	if refused := checkBatch("Application", in.ApplicationNames); refused != nil {
		return nil, refused
	}
	var infos []output
	for _, name := range in.ApplicationNames {
		app, refused := c.application(name)
		if refused != nil {
			return nil, refused
		}
		infos = append(infos, app.info())
	}
	return output{"applicationsInfo": infos}, nil
}

func listApplications(c call, in pageInput) (output, *apiError) {
	return in.page("applications", applications.Names(c.tx, c.region))
}

func updateApplication(c call, in applicationInput) (output, *apiError) {
	app, refused := c.application(in.ApplicationName)
	if refused != nil || in.NewApplicationName == app.Name {
		return output{}, refused
	}
	if refused := c.checkNewApplicationName(in.NewApplicationName); refused != nil {
		return nil, refused
	}
	applications.Delete(c.tx, c.region, app.Name)
	app.Name = in.NewApplicationName
	app.save(c.tx)
	return output{}, nil
}

// deleteApplication succeeds for a missing application, as all three deletes do.
// It leaves its groups' hooks behind.
func deleteApplication(c call, in applicationInput) (output, *apiError) {
	if app, found := applications.Get(c.tx, c.region, in.ApplicationName); found {
		groups.Delete(c.tx, c.region, app.ID)
		revisions.Delete(c.tx, c.region, app.ID)
		applications.Delete(c.tx, c.region, app.Name)
	}
	return output{}, checkName("Application", in.ApplicationName)
}
