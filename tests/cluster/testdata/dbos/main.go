// Command dbos is the benchmark's peer: a DBOS workflow that calls an app for a job, and then for its apply.
// It takes the database, the app's address and its own, and runs one workflow to its end for each request.
package main

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

func main() {
	database, app, listen := os.Args[1], os.Args[2], os.Args[3]
	ctx, err := dbos.NewContext(context.Background(), dbos.Config{AppName: "peer", DatabaseURL: database})
	if err != nil {
		log.Fatal(err)
	}
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = 100
	workflow := func(ctx dbos.Context, id string) (status int, err error) {
		for _, step := range []string{"job", "apply"} {
			status, err = dbos.RunAsStep(ctx, func(context.Context) (int, error) {
				response, err := http.Post(app+"/"+step+"/"+id, "", nil)
				if err != nil {
					return 0, err
				}
				return response.StatusCode, response.Body.Close()
			})
			if err != nil {
				break
			}
		}
		return status, err
	}
	dbos.RegisterWorkflow(ctx, workflow)
	if err := dbos.Launch(ctx); err != nil {
		log.Fatal(err)
	}
	http.HandleFunc("POST /{id}", func(w http.ResponseWriter, r *http.Request) {
		handle, err := dbos.RunWorkflow(ctx, workflow, r.PathValue("id"))
		if err == nil {
			_, err = handle.GetResult()
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	log.Fatal(http.ListenAndServe(listen, nil))
}
