// A crowd whose animation and AI share 1 ms a frame. The 40 who matter most animate in full, in every frame.
using System;
using System.Numerics;
using Hemiola;

const int People = 20000;
var (ids, positions) = (new ulong[People], new Vector3[People]);
var (pose, face, hunger) = (new float[People], new float[People], new float[People]);
for (uint i = 0; i < People; i++) (ids[i], positions[i]) = (i, 2 * new Vector3(i % 200, 0, i / 200));

using var scheduler = new Scheduler();
scheduler.SetBudget(0.001);
var tiers = new[] { new Tier { Cap = 40 }, new Tier { MinWeight = 0.05f, Interval = 0.1 } };
var animation = new TickSet(scheduler, "animation", new SetSettings { Tiers = tiers, LastTierInterval = 1 });
var ai = new TickSet(scheduler, "ai");
animation.Add<Vector3>(ids, positions);
ai.Add<Vector3>(ids, positions);
animation.SetImportance(People - 1, 10000); // the hero matters from afar

// Made once, so that frames allocate nothing.
TickHandler think = (ref Tick tick) => hunger[tick.Id] += tick.Dt;
TickHandler animate = (ref Tick tick) =>
{
    pose[tick.Id] += tick.Dt; // all the time since its last tick
    if (tick.Tier == 0) face[tick.Id] += tick.Dt;
};

for (int frame = 0; frame < 120; frame++)
{
    for (int i = 0; i < People; i++) positions[i].Z += 0.01f;
    animation.SetPositions<Vector3>(ids, positions);
    ai.SetPositions<Vector3>(ids, positions);
    scheduler.SetViewer(new Viewer(0.1f * frame, 2, 0));
    scheduler.BeginFrame(1.0 / 60); // a worker ranks while you do input and physics
    ai.Run(think);
    animation.Run(animate);
    scheduler.EndFrame();
}
Console.WriteLine($"The hero had {face[People - 1]:F1} s in full detail. Someone far away: {animation.Explain(10000)}");
