// Deploys the program beside this file with the Automation API, which needs no language host.
import { LocalWorkspace } from "@pulumi/pulumi/automation";

async function main(projectName: string, stackName: string, program: string): Promise<void> {
    const stack = await LocalWorkspace.selectStack({ projectName, stackName, program: () => import(program) }, { workDir: "." });
    await stack.up({ onOutput: text => process.stdout.write(text) });
}

main(process.argv[2], process.argv[3], "./index").catch(error => {
    console.error(error);
    process.exitCode = 1;
});
