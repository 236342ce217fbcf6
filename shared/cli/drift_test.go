package cli_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
)

// deleteApplication goes to the folder's sandbox behind specdrop's back.
func (f *folder) deleteApplication(name string) {
	f.t.Helper()
	clouds := expect.Must(sandbox.New(sandbox.Options{Dir: filepath.Join(f.dir, ".specdrop", "sandbox")}))
	body := strings.NewReader(`{"applicationName": "` + name + `"}`)
	request := expect.Must(http.NewRequestWithContext(f.t.Context(), http.MethodPost, "http://127.0.0.1/", body))
	request.Header.Set("X-Amz-Target", "CodeDeploy_20141006.DeleteApplication")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=dummy/20000101/us-east-1/codedeploy/aws4_request")
	response := expect.Must(clouds.Client().Do(request)) //nolint:bodyclose // It is closed below.
	expect.Same(f.t, "the answer", http.StatusOK, response.StatusCode)
	expect.NoError(f.t, response.Body.Close())
	expect.NoError(f.t, clouds.Close())
}

func TestSyncPrintsTheDriftThatItFoundRightAfterAWrite(t *testing.T) {
	inFolder(t, func(f *folder) {
		const gone = "drift in web.yaml app: it has gone from the cloud"
		f.write("web.yaml", appSpec)
		f.apply().exits(0)
		f.deleteApplication("shop")
		f.run("sync", "web.yaml", "--wait").exits(0).prints("sync done", gone).omits("no drift")
		f.run("sync", "web.yaml", "--correct", "--wait").exits(0).prints("sync done", gone, "revision 1: ready").omits("no drift")
		f.run("sync", "web.yaml", "--wait").exits(0).omits(gone).prints("sync done", "  web.yaml: no drift found\n")
	})
}

func TestSyncSaysThatItFoundNoDriftOnlyIfItLooked(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("web.yaml", appSpec+"policy: {drift: ignore}\n")
		f.apply().exits(0)
		f.run("sync", "web.yaml", "--correct", "--wait").exits(0).prints("web.yaml: no drift found\n")
		f.deleteApplication("shop")
		f.run("sync", "web.yaml", "--wait").exits(0).prints("web.yaml: not checked for drift, as its policy.drift is ignore").omits("no drift")
		f.write("web.yaml", appSpec)
		f.run("sync", "web.yaml", "--wait").exits(0).prints("revision 2: ready").omits("drift")
	})
}
