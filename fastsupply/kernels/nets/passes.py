"""A net's full evaluation, in passes that threads can share."""

from fastsupply.kernels.compiler import linked
from fastsupply.kernels.nets.forest import Net, NetScratch, doubt_subtrees, feed_dead_ends, flag_damage, remove_lost
from fastsupply.kernels.nets.pieces import forget_pieces, join_pieces, label_pieces, spare_joined
from fastsupply.kernels.nets.rescue import rescue, spare_rescued
from fastsupply.kernels.run import Run, Worker, plane, share_of
from fastsupply.kernels.spans import I32
from fastsupply.kernels.structs import Struct

DAMAGE, DOUBT, JOIN, RESCUE, REMOVE = range(5)


class NetPass(Struct):
    net: Net
    phase: int


@linked
def evaluate(each: NetPass, scratch: NetScratch, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    net, phase = each.net, each.phase
    first, last = share_of(len(net.tiles) // 2 if phase == DAMAGE else len(scratch.lost), task, shares)
    if phase == DAMAGE:
        for at in range(2 * first, 2 * last, 2):
            flag_damage(net, scratch.flags, run, worker.window, net.tiles[at], net.tiles[at + 1])
    elif phase == DOUBT:
        doubt_subtrees(net, scratch, first, last)
        if net.two_way:
            label_pieces(net, scratch, first, last)
    elif phase == JOIN:
        join_pieces(net, scratch.piece)
    elif phase == RESCUE:
        if net.two_way:
            spare_joined(net, scratch, first, last)
        else:
            rescue(net, scratch, run, worker, first, last)
    else:
        if net.two_way:
            forget_pieces(scratch.piece)
        else:
            spare_rescued(scratch)
        layer = plane(run, net.output)
        remove_lost(net, scratch.lost, plane(run, net.starts), run.strips.owned, layer)
        feed_dead_ends(net, scratch.closed, layer)
