// The game of game.rs, through Hemiola.cs.
using System;
using System.Linq;
using System.Numerics;
using Hemiola;

const int Objects = 3000, Frames = 200;

static ulong Mix(ulong state, ulong value)
{
    ulong mixed = ((state ^ value) + 1) * 0x9e3779b97f4a7c15;
    return mixed ^ (mixed >> 29);
}

static Vector3 Place(ulong seed) => new Vector3(seed % 400, 0, seed / 400 % 400);

static void Happen(TickSet set, ulong random, ulong frame)
{
    ulong id = (random >> 32) % Objects;
    switch (random % 8)
    {
        case 0: set.Remove(id); set.Add(id, Place(random >> 8)); break;
        case 1: set.Sleep(id); break;
        case 2: set.Wake(id); break;
        case 3: set.TickSoon(id); break;
        case 4: set.SetImportance(id, frame + 2); break;
        default: set.SetPositions<Vector3>(new[] { id }, new[] { Place(random >> 8) }); break;
    }
}

using var scheduler = new Scheduler(args.Length > 0 ? int.Parse(args[0]) : 0);
var tiers = new[] { new Tier { Cap = 20 }, new Tier { MinWeight = 0.125f, Interval = 0.125 } };
var sets = new[]
{
    new TickSet(scheduler, "game", new SetSettings { Budget = Budget.Count, Count = 300, Tiers = tiers }),
    new TickSet(scheduler, "game", new SetSettings { Budget = Budget.Count, Count = 500, Parallel = true }),
};
ulong[] ids = Enumerable.Range(0, Objects).Select(id => (ulong)id).ToArray();
foreach (TickSet set in sets) set.Add<Vector3>(ids, ids.Select(id => Place(Mix(7, id))).ToArray());

var states = new ulong[2, Objects];
ulong random = 1, hash = 0;
for (ulong frame = 0; frame < Frames; frame++)
{
    for (int happening = 0; happening < 40; happening++) Happen(sets[happening % 2], random = Mix(random, 0), frame);
    scheduler.SetViewer(new Viewer(2 * frame, 0, 200));
    scheduler.BeginFrame(1.0 / 64);
    for (int set = 0; set < 2; set++)
    {
        sets[set].Run((ref Tick tick) =>
        {
            ref ulong state = ref states[set, tick.Id];
            state = Mix(Mix(Mix(state, frame), tick.Nanoseconds), (ulong)tick.Tier);
            if (state % 16 == 0) tick.Charge = 3;
            if (state % 16 == 1) tick.Again = true;
            if (state % 16 == 2) tick.Sleep = 0.25f;
        });
        hash = Mix(hash, (ulong)sets[set].GetStats().Ticked);
        foreach (TierChange change in sets[set].GetTierChanges())
            hash = Mix(Mix(Mix(hash, change.Id), (ulong)change.From), (ulong)change.To);
    }
    scheduler.EndFrame();
}
foreach (ulong state in states) hash = Mix(hash, state);
Console.WriteLine($"{hash:x16}");
