export async function septet(): Promise<void> {}
