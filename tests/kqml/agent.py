"""An agent built on pykqml: it bids for one task, and then offers one of its own.

Usage: agent.py PORT. It exits with an error unless every answer is as the protocol says.
"""

import socket
import sys

from kqml import KQMLList, KQMLPerformative, KQMLReader

WHAT = 'paint the "café" (twice) :receiver #2"'


class Peer:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.reader = KQMLReader(self.socket.makefile("rb"))

    def send(self, content, label, answering=None):
        message = KQMLPerformative("TELL")
        message.set("CONTENT", content)
        message.set("language", "market")
        message.set("Reply-With", label)
        message.set("receiver", "rust")
        message.set("sender", "python")
        if answering is None:
            message.set("deliver-to-fsm", "-1")
        else:
            message.set("in-reply-to", answering.get("reply-with"))
        self.socket.sendall(message.to_string().encode())

    def expect(self, kind, label=None):
        message = self.reader.read_performative()
        assert message.get("content").head() == kind, message
        assert (message.gets("sender"), message.gets("receiver")) == ("rust", "python"), message
        assert message.gets("in-reply-to") == label, message
        assert message.gets("deliver-to-fsm") == "-1", message
        return message


def bid(peer):
    call = peer.expect("cfp")
    assert call.get("content").gets("what") == WHAT, call
    peer.send(KQMLList(["propose", ":price", "cheap"]), "bid-1", call)
    peer.send(KQMLList(["PROPOSE", ":PRICE", "42"]), "bid-2", call)
    award = peer.expect("accept-proposal", "bid-2")
    peer.send(KQMLList("done"), "bid-3", award)


def manage(peer):
    call = KQMLList("cfp")
    call.sets("what", WHAT)
    call.set("task", "2")
    peer.send(call, "call-1")
    proposal = peer.expect("propose", "call-1")
    assert proposal.get("content").gets("price") == str(len(WHAT.encode()) + 100), proposal
    peer.send(KQMLList("accept-proposal"), "call-2", proposal)
    peer.expect("done", "call-2")


if __name__ == "__main__":
    rust = Peer(int(sys.argv[1]))
    bid(rust)
    manage(rust)
