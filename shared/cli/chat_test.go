package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/tests/expect"
)

func TestChatShowsAndPostsTheMessagesOfAFolder(t *testing.T) {
	t.Parallel()
	posts := make(chan string, 2)
	slack := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/T0KEN" {
			http.Error(w, "no_service", http.StatusNotFound)
			return
		}
		posts <- string(expect.Must(io.ReadAll(r.Body)))
	}))
	defer slack.Close()
	f := newFolder(t)
	f.write("app.yaml", appSpec)
	f.apply().exits(0)
	f.run("chat", "app.yaml").exits(0).prints("Nothing in its recent history")

	f.write("app.yaml", brokenSpec)
	f.apply()
	f.run("chat", "app.yaml").exits(0).prints("Invalid spec  [failures]", "namme", "To see more: specdrop status app.yaml")
	f.run("chat", "app.yaml", "--post").exits(2).complains("SPECDROP_SLACK_WEBHOOK")
	f.env = map[string]string{"SPECDROP_SLACK_WEBHOOK": slack.URL + "/T0KEN-revoked"}
	f.run("chat", "app.yaml", "--post").exits(1).complains("the webhook answered 404 no_service")
	f.env["SPECDROP_SLACK_WEBHOOK"] = slack.URL + "/T0KEN"
	f.run("chat", "app.yaml", "--post").exits(0).prints("Posted:", "Invalid spec").omits("T0KEN")
	if len(posts) != 1 || !strings.Contains(<-posts, "namme") {
		t.Error("want one post, with the mistake in it")
	}
}
