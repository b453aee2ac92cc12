// The case of bench.rs, through Hemiola.cs.
using System;
using System.Diagnostics;
using System.Numerics;
using System.Runtime.InteropServices;
using Hemiola;

static ulong Spend(uint rounds, ulong state)
{
    for (; rounds > 0; rounds--) state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15;
    return state;
}

static long Now() => Stopwatch.GetTimestamp() * (1_000_000_000 / Stopwatch.Frequency);

using var scheduler = new Scheduler(1);
scheduler.SetBudget(0.002);
var set = new TickSet(scheduler, "agents");
var agents = new Agent[200_000];
for (uint id = 0; id < agents.Length; id++)
{
    ulong state = Spend(4, id + 1);
    var position = new Vector3((state >> 48) / 65.536f - 500, 0, (state >> 32 & 0xffff) / 65.536f - 500);
    agents[id] = new Agent { Position = position, State = state, Rounds = uint.Parse(args[0]) };
    set.Add(id, position);
}
TickHandler think = (ref Tick tick) =>
{
    ref Agent agent = ref agents[tick.Id];
    agent.State = Spend(agent.Rounds, agent.State);
    agent.Age += tick.Dt;
};

var results = new (long Ticked, long Time)[int.Parse(args[1])];
for (int frame = 0; frame < results.Length; frame++)
{
    var viewer = new Viewer(250 * MathF.Cos(frame / 1500f), 0, 250 * MathF.Sin(frame / 1500f));
    long start = Now();
    scheduler.SetViewer(viewer);
    scheduler.BeginFrame(1.0 / 60);
    long begun = Now(), resumed;
    while ((resumed = Now()) < begun + 4_000_000) { }
    set.Run<Agent>(agents, think);
    scheduler.EndFrame();
    long time = Now() - resumed + begun - start;
    results[frame] = (set.GetStats().Ticked, time);
}
foreach (var (ticked, time) in results) Console.WriteLine($"{ticked} {time}");

[StructLayout(LayoutKind.Sequential, Size = 64)]
struct Agent
{
    public Vector3 Position;
    public float Age;
    public ulong State;
    public uint Rounds;
}
