package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/recipes/lock"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// passwordVariable keeps the password out of the process list.
const passwordVariable = "ZKHAVOC_PASSWORD"

type locksCommand struct {
	servers         []string
	namespace, user string
	timeout         time.Duration
	json, yes       bool
	token           int64
}

func newLocks() *cobra.Command {
	var l locksCommand
	cmd := &cobra.Command{
		Use:   "locks",
		Short: "Inspect and free locks on an ensemble that you name",
		Example: `  zkhavoc locks list --connect zk1:2181,zk2:2181 --namespace prod
  zkhavoc locks unlock billing/close-day --connect zk1:2181 --namespace prod`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("choose list, unlock or clear; see 'zkhavoc locks --help'")
		},
	}
	flags := cmd.PersistentFlags()
	flags.StringSliceVar(&l.servers, "connect", nil, "the ensemble's `HOSTS`, as host:port,host:port (required)")
	flags.StringVar(&l.namespace, "namespace", "", "the `PATH` above the locks: the session's namespace, then the lock's")
	flags.StringVar(&l.user, "user", "", "authenticate as this digest `USER`, with the password in $"+passwordVariable)
	flags.DurationVar(&l.timeout, "timeout", 10*time.Second, "how long to wait for the ensemble, at each step")
	flags.BoolVar(&l.json, "json", false, "print one JSON object for each lock")
	cmd.AddCommand(
		&cobra.Command{Use: "list [KEY]", Short: "Show who holds each lock, or one", Args: cobra.MaximumNArgs(1), RunE: l.connected(l.list)},
		l.freeing("unlock", "Evict a lock's holder, so that the next waiter gets it", l.unlock),
		l.freeing("clear", "Remove a lock's holder and all its waiters", l.clear))
	return cmd
}

type locksAction func(cmd *cobra.Command, s *session.Session, args []string) error

func (l *locksCommand) freeing(name, short string, action locksAction) *cobra.Command {
	cmd := &cobra.Command{Use: name + " KEY", Short: short, Args: cobra.ExactArgs(1), RunE: l.connected(action)}
	cmd.Flags().BoolVar(&l.yes, "yes", false, "do not ask")
	cmd.Flags().Int64Var(&l.token, "token", 0, "act only if the holder has this token, as shown by list")
	return cmd
}

func (l *locksCommand) connected(action locksAction) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if len(l.servers) == 0 {
			return errors.New("name the ensemble with --connect host:port; there is no default")
		}
		if l.timeout <= 0 {
			return fmt.Errorf("--timeout %v must be positive", l.timeout)
		}
		cfg := session.Config{User: l.user}
		for _, server := range l.servers {
			if strings.Contains(server, "/") {
				return fmt.Errorf("--connect takes host:port, not %q; give a path with --namespace", server)
			}
			cfg.Servers = append(cfg.Servers, strings.TrimSpace(server))
		}
		if l.user != "" {
			if cfg.Password = os.Getenv(passwordVariable); cfg.Password == "" {
				return errors.New("--user needs the password in $" + passwordVariable)
			}
		}
		ctx, cancel := l.step(cmd)
		defer cancel()
		s, err := session.Connect(ctx, cfg)
		if err != nil {
			return fmt.Errorf("%w; check --connect, or raise --timeout", err)
		}
		defer s.Close()
		return action(cmd, s, args)
	}
}

func (l *locksCommand) step(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return context.WithTimeout(cmd.Context(), l.timeout)
}

func (l *locksCommand) list(cmd *cobra.Command, s *session.Session, args []string) (err error) {
	ctx, cancel := l.step(cmd)
	defer cancel()
	infos := make([]lock.Info, 1)
	if len(args) == 0 {
		infos, err = lock.List(ctx, s, l.namespace)
	} else if infos[0], err = lock.Inspect(ctx, s, l.namespace, args[0]); errors.Is(err, lock.ErrNotHeld) {
		infos, err = nil, nil
	}
	switch {
	case err != nil:
		return err
	case l.json:
		return writeLocksJSON(cmd.OutOrStdout(), infos...)
	case len(infos) == 0:
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Nothing is held in namespace %q.\n", l.namespace)
		return err
	}
	return writeLocksTable(cmd.OutOrStdout(), infos...)
}

func (l *locksCommand) unlock(cmd *cobra.Command, s *session.Session, args []string) error {
	return l.free(cmd, s, args[0], "Evict this holder?", "Evicted the holder of", lock.Evict)
}

// clear also prunes the key's folder, which is how a sequence counter is reset.
func (l *locksCommand) clear(cmd *cobra.Command, s *session.Session, args []string) error {
	err := l.free(cmd, s, args[0], "Remove this holder and all who wait?", "Cleared", lock.Clear)
	if err != nil && (!errors.Is(err, lock.ErrNotHeld) || l.token != 0) {
		return err
	}
	ctx, cancel := l.step(cmd)
	defer cancel()
	if pruned, _ := lock.Prune(ctx, s, l.namespace, args[0]); pruned && err != nil {
		_, err = fmt.Fprintf(cmd.ErrOrStderr(), "Nobody held %q; removed its empty folder.\n", args[0])
	}
	return err
}

func (l *locksCommand) free(cmd *cobra.Command, s *session.Session, key, question, done string, remove func(context.Context, *session.Session, lock.Info) error) error {
	ctx, cancel := l.step(cmd)
	defer cancel()
	shown, err := lock.Inspect(ctx, s, l.namespace, key)
	if errors.Is(err, lock.ErrNotHeld) {
		return fmt.Errorf("%w in namespace %q; see 'zkhavoc locks list'", err, l.namespace)
	} else if err != nil {
		return err
	}
	if cmd.Flags().Changed("token") && l.token != shown.Token {
		return fmt.Errorf("lock %q: %w", key, lock.ErrChanged)
	}
	if err := writeLocksTable(cmd.ErrOrStderr(), shown); err != nil {
		return err
	}
	if !l.yes && !confirmed(cmd, "It may still be at work. "+question) {
		return errors.New("nothing was changed; answer y, or pass --yes")
	}
	ctx, cancel = l.step(cmd)
	defer cancel()
	if err := remove(ctx, s, shown); err != nil {
		return err
	}
	if l.json {
		return writeLocksJSON(cmd.OutOrStdout(), shown)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s %q.\n", done, key)
	return err
}

// confirmed takes anything but a yes, Ctrl-C included, for a no.
func confirmed(cmd *cobra.Command, question string) bool {
	_, _ = fmt.Fprint(cmd.ErrOrStderr(), question, " [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-cmd.Context().Done():
		return false
	}
}

func sessionName(id int64) string { return "0x" + strconv.FormatUint(uint64(id), 16) }

func writeLocksTable(w io.Writer, infos ...lock.Info) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "KEY\tMODE\tWAITERS\tCREATED\tTOKEN\tINSTANCE\tSESSION\tSITE\tDESCRIPTION\tPATH")
	for _, i := range infos {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%d\t%s\t%s\t%s\t%s\t%s\n",
			lockCell(i.Key), i.Mode, i.Waiters, i.Created.UTC().Format(time.RFC3339), i.Token,
			lockCell(i.Instance), sessionName(i.Session), lockCell(i.Site), lockCell(i.Description), lockCell(i.Path))
	}
	return table.Flush()
}

// lockCell quotes text that a terminal would act on rather than show.
func lockCell(text string) string {
	if quoted := strconv.Quote(text); text == "" || quoted[1:len(quoted)-1] != text {
		return quoted
	}
	return text
}

func writeLocksJSON(w io.Writer, infos ...lock.Info) error {
	for _, i := range infos {
		if err := json.NewEncoder(w).Encode(struct {
			Namespace   string    `json:"namespace"`
			Key         string    `json:"key"`
			Description string    `json:"description"`
			Mode        lock.Mode `json:"mode"`
			Waiters     int       `json:"waiters"`
			Created     time.Time `json:"created"`
			Token       int64     `json:"token"`
			Instance    string    `json:"instance"`
			Session     string    `json:"session"`
			Site        string    `json:"site"`
			Path        string    `json:"path"`
		}{i.Namespace, i.Key, i.Description, i.Mode, i.Waiters, i.Created.UTC(), i.Token, i.Instance, sessionName(i.Session), i.Site, i.Path}); err != nil {
			return err
		}
	}
	return nil
}
