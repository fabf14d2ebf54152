package ensemble

import "fmt"

const version = "3.8.0-zkhavoc-sim"

// traffic counts the frames between a server and its clients since it started.
type traffic struct{ received, sent int64 }

// command answers a four-letter word, with those of the real lines that mean
// something here. Any other word gets no answer.
func (c *client) command(word string) {
	s, mode := c.server, "follower"
	if s.leader != nil {
		mode = "leader"
	}
	waiting, ephemerals, watches := 0, 0, 0
	for _, se := range s.sessions {
		waiting += len(se.queue)
	}
	var text []byte
	switch {
	case word == "ruok":
		text = []byte("imok")
	case word == "envi":
		text = []byte("Environment:\nzookeeper.version=" + version + "\n")
	case word != "srvr" && word != "mntr":
		return
	case !s.serving:
		text = []byte("This ZooKeeper instance is not currently serving requests\n")
	case word == "srvr":
		text = fmt.Appendf(nil, "Zookeeper version: %s\nReceived: %d\nSent: %d\nConnections: %d\nOutstanding: %d\nZxid: %#x\nMode: %s\nNode count: %d\n",
			version, s.traffic.received, s.traffic.sent, len(s.clients), waiting, s.zxid(), mode, s.tree.Descendants("/")+1)
	default:
		sessions := s.tree.Sessions()
		for _, id := range sessions {
			ephemerals += len(s.tree.Ephemerals(id))
		}
		for _, list := range s.watches.byPath {
			watches += len(list)
		}
		text = fmt.Appendf(nil, "zk_version\t%s\nzk_server_state\t%s\nzk_packets_received\t%d\nzk_packets_sent\t%d\n"+
			"zk_num_alive_connections\t%d\nzk_outstanding_requests\t%d\nzk_znode_count\t%d\nzk_watch_count\t%d\n"+
			"zk_ephemerals_count\t%d\nzk_global_sessions\t%d\n",
			version, mode, s.traffic.received, s.traffic.sent, len(s.clients), waiting, s.tree.Descendants("/")+1, watches, ephemerals, len(sessions))
		if mode == "leader" {
			following := 0
			for _, f := range s.leader.learners {
				following += int(flag(f.stage == active))
			}
			text = fmt.Appendf(text, "zk_learners\t%d\nzk_synced_followers\t%d\n", len(s.leader.learners), following)
		}
	}
	c.socket.Send(text)
}
