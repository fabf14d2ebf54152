// Command driver is a zkhavoc driver for the lock of package joblock:
//
//	zkhavoc run external/lock --driver 'go run ./examples/go/driver'
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/examples/go/joblock"
)

type request struct {
	Op, Recipe, Servers, Path string
	SessionTimeoutMS          int `json:"session_timeout_ms"`
}

type reply struct {
	OK    bool   `json:"ok,omitempty"`
	Error string `json:"error,omitempty"`
}

type driver struct{ lock *joblock.Lock }

func (d *driver) do(r request) error {
	switch r.Op {
	case "hello":
		if r.Recipe != "lock" {
			return errors.New("this driver has only a lock")
		}
		return nil
	case "open":
		conn, _, err := zk.Connect(strings.Split(r.Servers, ","), time.Duration(r.SessionTimeoutMS)*time.Millisecond)
		d.lock = joblock.New(conn, r.Path)
		return err
	case "acquire":
		return d.lock.Lock(context.Background())
	case "release":
		for d.lock.Unlock(context.Background()) != nil {
			time.Sleep(50 * time.Millisecond)
		}
		return nil
	}
	return fmt.Errorf("unknown request %q", r.Op)
}

func main() {
	var d driver
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for r := (request{}); input.Decode(&r) == nil; {
		answer := reply{OK: true}
		if err := d.do(r); err != nil {
			answer = reply{Error: err.Error()}
		}
		if err := output.Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}
